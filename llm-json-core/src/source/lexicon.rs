//! The names of months, weekdays and scales in many languages. Case and accents do not count.
//!
//! They are those of Unicode CLDR 49 (Unicode License v3), with some abbreviations that it lacks, for
//! Arabic, Bulgarian, Czech, Danish, Dutch, English, Finnish, French, German, Greek, Hebrew, Hindi,
//! Hungarian, Indonesian, Italian, Norwegian, Polish, Portuguese, Romanian, Russian, Slovak, Spanish,
//! Swedish, Turkish and Ukrainian. The scales are also in Persian and Vietnamese, and the weekdays
//! only in eleven of these.

use super::words::{Word, Words};
use crate::base::table::HashMap;
use std::borrow::Cow;
use std::sync::OnceLock;

/// No name is longer.
const MAX_BYTES: usize = 48;

struct Table {
    /// Each number, with its names between spaces.
    rows: &'static [(u8, &'static str)],
    /// The row of each name.
    by_name: OnceLock<HashMap<String, usize>>,
}

impl Table {
    const fn new(rows: &'static [(u8, &'static str)]) -> Self {
        Self { rows, by_name: OnceLock::new() }
    }

    fn get(&self, word: Word<'_>) -> Option<u8> {
        if word.is_figure() || word.spelling().len() > MAX_BYTES {
            return None;
        }
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = HashMap::default();
            for (row, (_, names)) in self.rows.iter().enumerate() {
                for name in names.split(' ') {
                    by_name.insert(without_accents(&Words::of(name).folded).into_owned(), row);
                }
            }
            by_name
        });
        let row = *by_name.get(&*without_accents(word.spelling()))?;
        Some(self.rows[row].0)
    }
}

fn without_accents(spelling: &[u8]) -> Cow<'_, str> {
    let spelling = str::from_utf8(spelling).unwrap_or_default();
    if spelling.is_ascii() {
        return spelling.into();
    }
    let mut bare = String::with_capacity(spelling.len());
    for c in spelling.chars() {
        if !matches!(c, '\u{300}'..='\u{36f}') {
            bare.push(c);
        }
    }
    bare.into()
}

/// From 1.
pub(super) fn month(word: Word<'_>) -> Option<u32> {
    #[rustfmt::skip]
    static TABLE: Table = Table::new(&[
        (1, "january jan januar janvier janv enero ene gennaio janeiro januari tammikuuta tammikuu stycznia \
            styczeń ledna januára ianuarie ocak января янв январь січня січ січень януари яну ιανουαρίου ιαν \
            ιανουάριος يناير ינואר जनवरी jänner"),
        (2, "february feb februar février févr febrero febbraio fevereiro fev februari helmikuuta helmikuu lutego \
            luty února únor februára februarie febr şubat февраля февр февраль лютого лют лютий февруари фев \
            φεβρουαρίου φεβ φεβρουάριος فبراير פברואר फ़रवरी"),
        (3, "march mar märz mars marzo maart mrt marts maaliskuuta maaliskuu marzec března březen marec martie \
            március márc maret марта мар март березня бер березень μαρτίου μαρ μάρτιος مارس מרץ मार्च maerz mrz"),
        (4, "april apr avril avr abril abr aprile huhtikuuta huhtikuu kwietnia kwiecień dubna duben apríla \
            aprilie április nisan апреля апр апрель квітня квіт квітень април απριλίου απρ απρίλιος أبريل אפריל \
            अप्रैल"),
        (5, "may mai mayo maggio maio mei maj toukokuuta toukokuu května květen május mayıs мая май травня трав \
            травень μαΐου μαΐ μάιος مايو מאי मई"),
        (6, "june jun juni juin junio giugno giu junho kesäkuuta kesäkuu czerwca czerwiec června červen júna \
            iunie június haziran июня июн июнь червня черв червень юни ιουνίου ιουν ιούνιος يونيو יוני जून"),
        (7, "july jul juli juillet juil julio luglio julho heinäkuuta heinäkuu lipca lipiec července červenec \
            júla iulie július temmuz июля июл июль липня лип липень юли ιουλίου ιουλ ιούλιος يوليو יולי जुलाई"),
        (8, "august aug août agosto augustus augusti elokuuta elokuu sierpnia sierpień srpna srpen augusta \
            augusztus ağustos agustus августа авг август серпня серп серпень αυγούστου αυγ αύγουστος أغسطس \
            אוגוסט अगस्त"),
        (9, "september sep sept septembre septiembre settembre setembro syyskuuta syyskuu września wrzesień září \
            septembra septembrie szeptember szept eylül сентября сент сентябрь вересня вер вересень септември \
            сеп σεπτεμβρίου σεπ σεπτέμβριος سبتمبر ספטמבר सितंबर setiembre"),
        (10, "october oct oktober okt octobre octubre ottobre ott outubro lokakuuta lokakuu października \
            październik října říjen októbra octombrie ekim октября окт октябрь жовтня жовт жовтень октомври \
            οκτωβρίου οκτ οκτώβριος أكتوبر אוקטובר अक्टूबर"),
        (11, "november nov novembre noviembre novembro marraskuuta marraskuu listopada listopad listopadu novembra \
            noiembrie kasım ноября нояб ноябрь листопада лист листопад ноември ное νοεμβρίου νοε νοέμβριος \
            نوفمبر נובמבר नवंबर"),
        (12, "december dec dezember dez décembre diciembre dic dicembre dezembro desember joulukuuta joulukuu \
            grudnia grudzień prosince prosinec decembra decembrie aralık декабря дек декабрь грудня груд грудень \
            декември δεκεμβρίου δεκ δεκέμβριος ديسمبر דצמבר दिसंबर"),
    ]);
    TABLE.get(word).map(u32::from)
}

/// The names that are also common words, as `out`, `set` and `ago` are in English.
pub(super) fn month_or_word(word: Word<'_>) -> Option<u32> {
    #[rustfmt::skip]
    static TABLE: Table = Table::new(&[
        (1, "gen sty led leden ian oca"),
        (2, "lut úno şub"),
        (3, "março marca bře mart"),
        (4, "kwi dub nis"),
        (5, "mag maja kvě"),
        (6, "cze čvn iun haz"),
        (7, "lug lip čvc iul tem"),
        (8, "ago sie srp ağu"),
        (9, "set wrz zář eyl"),
        (10, "out paź říj eki"),
        (11, "lis kas"),
        (12, "des gru pro ara"),
    ]);
    TABLE.get(word).map(u32::from)
}

/// From 0, which is Monday.
pub(super) fn weekday(word: Word<'_>) -> Option<u32> {
    #[rustfmt::skip]
    static TABLE: Table = Table::new(&[
        (0, "monday mon montag lundi lunes lunedì maandag måndag poniedziałek понедельник"),
        (1, "tuesday tue dienstag mardi martes martedì dinsdag tisdag tirsdag wtorek вторник tues"),
        (2, "wednesday wed mittwoch mercredi miércoles mercoledì woensdag onsdag środa среда"),
        (3, "thursday thu donnerstag jeudi jueves giovedì donderdag torsdag czwartek четверг thur thurs"),
        (4, "friday fri freitag vendredi viernes venerdì vrijdag fredag piątek пятница"),
        (5, "saturday sat samstag samedi sábado sabato zaterdag lördag lørdag sobota суббота"),
        (6, "sunday sun sonntag dimanche domingo domenica zondag söndag søndag niedziela воскресенье"),
    ]);
    TABLE.get(word).map(u32::from)
}

/// The power of ten of a word that means nothing else after a figure. English is in `numerals`.
pub(super) fn scale(word: Word<'_>) -> Option<i32> {
    #[rustfmt::skip]
    static TABLE: Table = Table::new(&[
        (3, "tausend duizend tusen tusind tuhatta tuhat tysiąca tysiąc tysiące tysięcy tisíc tisíce tisíca ezer \
            ribu тысячи тысяча тысяч тисячі тисяча тисяч хиляди χιλιάδες χιλιάδα ألف آلاف אלף हज़ार nghìn هزار \
            thousands tsd tys тыс тис хил χιλ teur keur tkr"),
        (5, "लाख lacs"),
        (6, "millionen millions millones millón milioni milione milhões milhão miljoen miljoner miljon millioner \
            miljoonaa miljoona miliona milion miliony milionów milionů miliónov milioane millió milyon juta \
            миллиона миллион миллионов мільйона мільйон мільйони мільйонів милиона милион εκατομμύρια \
            εκατομμύριο مليون ملايين מיליון triệu میلیون mio mln milj млн εκατ meur musd msek mnok mkr"),
        (7, "करोड़"),
        (9, "milliarden milliarde milliards milliard miliardi miliardo bilhões bilhão miljard miljarder \
            milliarder miljardia miljardi miliarda miliard miliardy miliardów miliarde milyar miliar миллиарда \
            миллиард миллиардов мільярда мільярд мільярди мільярдів милиарда милиард δισεκατομμύρια \
            δισεκατομμύριο مليار מיליארד अरब tỷ میلیارد billions mrd mld bln млрд δισ"),
        (11, "खरब"),
        (12, "billionen billones billón trilhões trilhão biljoen biljoner biljon billioner biljoonaa biljoona \
            biliona biliony bilionów bilionů biliónov trilion trilioane billió trilyon triliun триллиона \
            триллион триллионов трильйона трильйон трильйони трильйонів трилиона трилион τρισεκατομμύρια \
            τρισεκατομμύριο ترليون טריליון هزارمیلیارد bilion trn trln трлн"),
    ]);
    TABLE.get(word).map(i32::from)
}

/// Of one that means nothing else in small letters.
pub(super) fn scale_in_small_letters(word: Word<'_>) -> Option<i32> {
    #[rustfmt::skip]
    static TABLE: Table = Table::new(&[
        (3, "mil mila mille rb tis"),
        (6, "jt"),
        (9, "bn"),
    ]);
    TABLE.get(word).map(i32::from)
}

/// Of one that means nothing else beside a currency.
pub(super) fn scale_of_money(word: Word<'_>) -> Option<i32> {
    #[rustfmt::skip]
    static TABLE: Table = Table::new(&[
        (3, "k bin mii"),
        (6, "m mm mn mi mill"),
        (7, "cr"),
        (9, "b bi bil md mds mia"),
        (12, "t tn tri bio"),
    ]);
    TABLE.get(word).map(i32::from)
}
