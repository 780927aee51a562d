//! The words that raise suspicion.
//!
//! A row of phrases has slots, joined by ` + `, and each slot has alternatives, joined by `|`. They are
//! written as [`cues`](super::cues) reduces a text: in lower case and without apostrophes, with `#` for
//! a number, `,` for any mark within a sentence, and `^` and `$` for its start and end.

/// What a phrase shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cue {
    /// There is no value.
    Filler,
    /// The same, in a word that may also be a true answer.
    NullWord,
    /// The same, in words that may be the true answer to a question, though they are no name or place.
    Undecided,
    TypeName,
    /// The reader is to put a value here.
    Blank,
    /// The value is hidden, or is said to stand elsewhere.
    StandIn,
    /// More items would follow.
    MoreItems,
    /// Something was left out.
    Omission,
    /// The task could not be done.
    Inability,
    /// Something was sought and not found.
    NotFound,
    /// There is none of something. With the next, it is the task's input that is lacking.
    Denial,
    Supply,
    /// The values are made up.
    Invention,
    /// An example comes next.
    Example,
    /// What came before is taken back.
    Retraction,
    /// What comes next must not be done.
    Prohibition,
    /// What comes next is only recalled, described or imagined.
    Mention,
    /// The writer will not or may not act.
    Refusal,
    /// An act is denied. With the next, it is the reason for another act.
    Negation,
    Intent,
    /// The writer waits for leave to act. With the next, that is for some other act.
    Consent,
    Further,
    /// There are other items. With the next, they were left out.
    Remainder,
    LeftOut,
}

/// Those that a whole string may be. Each starts with `^`.
#[rustfmt::skip]
pub(super) const VALUES: &[(Cue, &[&str])] = &[
    (Cue::Filler, &[
        "^ + n a|unknown|unspecified|undefined|unavailable|undisclosed|tbd|tba|to be determined + $",
        "^ + not|none|nothing + available|applicable|found|given|mentioned|provided|specified|stated|listed|\
         known|disclosed|identified|reported + $|in the text $|in the document $|in the source $",
        "^ not + available|given|mentioned|provided|specified|stated + in the provided|in the given",
        "^ + n a|unknown + |, + not + available|applicable|found|given|mentioned|provided|specified|stated",
        "^ + no data|no information|no info|no value + $|found $",
        "^ + information|data|value + not available|not provided|not found|unavailable|missing + $",
        "^ + illegible|unreadable|indecipherable|i dont know|i do not know|im not sure|i am not sure + $",
        "^ + cannot be|cant be|can not be|could not be|couldnt be + determined|identified|extracted|inferred + from|based on",
        "^ + unable to|i cannot|i cant|i could not|i couldnt|i am unable to|im unable to + determine|identify|tell|extract + \
         $|from|this $|that $|it $|based on",
        "^ + |sorry ,|im sorry ,|i am sorry ,|i apologize , + |but + i cannot|i cant|i am unable to|im unable to + \
         help|assist|comply|answer + |with + $|that $|this $|that request $|this request $",
        "^ + |the + document|text|source|passage + does not|doesnt + specify|say|state|mention|provide",
        "^ + unbekannt|keine angabe|keine angaben|k a|nicht angegeben|nicht verfügbar|nicht vorhanden|\
         nicht bekannt|nicht zutreffend + $",
        "^ + inconnu|inconnue|non spécifié|non précisé|non renseigné|non disponible|non fourni|\
         non mentionné|non applicable|sans objet + $",
        "^ + desconocido|desconocida|no especificado|no disponible|no aplica|no proporcionado|no indicado|\
         sin datos|sin información + $",
        "^ + desconhecido|não informado|não especificado|não disponível|não se aplica + $",
        "^ + sconosciuto|non specificato|non disponibile|non indicato + $",
        "^ + onbekend|niet beschikbaar|niet vermeld|niet opgegeven|n v t|okänd|nieznany|brak danych|\
         nie podano|bilinmiyor|belirtilmemiş + $",
        "^ + неизвестно|не указано|не указан|не указана|нет данных|н д|невідомо|не вказано + $",
        "^ + 未知|不详|不詳|未提供|未提及|未指定|不适用|暂无|不明|該当なし|記載なし|알 수 없음|해당 없음|정보 없음|\
         غير معروف|غير متوفر|غير محدد|अज्ञात + $",
    ]),
    (Cue::NullWord, &[
        "^ + null|none|nil|nan|missing|nothing|keine|keiner|keins|kein|nichts|aucun|aucune|néant|rien|ninguno|ninguna|\
         ningún|nada|nulo|nenhum|nenhuma|nessuno|nessuna|niente|geen|inga|ingen|brak|żadne|yok|нет|ничего|\
         отсутствует|отсутствуют|немає|无|無|没有|なし|無し|없음|لا يوجد|không có|tidak ada + $",
    ]),
    (Cue::Undecided, &[
        "^ + cannot be|cant be|can not be|could not be|couldnt be + determined|identified|extracted|inferred + $",
    ]),
    (Cue::TypeName, &["^ + string|str|number|integer|int|float|boolean|bool|object|array + $"]),
    (Cue::Blank, &["^ + your|insert|enter|put|replace|fill in|path to"]),
    (Cue::StandIn, &[
        "^ + |name|address + redacted + $",
        "^ + same as|see|as + above|below|previous|the above + $",
        "^ + ditto|idem|ibid|siehe oben|wie oben|voir ci dessus|ver arriba|см выше|同上 + $",
    ]),
    (Cue::MoreItems, &[
        "^ + etc|et cetera|et al|truncated|and so on|and so forth|and more|and others|and many more|many more|usw|\
         und so weiter|und weitere|ainsi de suite|y otros|y más|ecc|enz|и т д|и так далее|и другие|\
         等等|など|以下略|以下省略|省略 + $",
        "^ + and|plus|und|et|y|e|и + #|many|several + more|other|others|further|additional|weitere|autres|\
         más|mais|altri|других",
        "^ # more|^ # weitere",
        "^ + # + others|other|additional|further|autres|más + $|omitted|not shown|to follow|\
         items|rows|entries|results|records|lines",
        "^ + и ещё #|и еще #|还有 #|他 # 件|ほか # 件",
        "^ + remaining|rest of the|other|more|additional + items|rows|entries|results|records|list + \
         $|omitted|truncated|follow|here|go here",
        "^ + |the + rest|remainder|remaining|others + |is|are + omitted|truncated|not shown",
    ]),
];

/// Those that a sentence beside an answer may have.
#[rustfmt::skip]
pub(super) const REMARKS: &[(Cue, &[&str])] = &[
    (Cue::Omission, &[
        "for brevity|to save space|due to length|due to space|list continues|list goes on|partial list|\
         incomplete list|truncated list|abbreviated list|not exhaustive|not the complete list|not the full list",
        "the rest|the others|the remainder|rows|items|entries|results|records|more|list|output|response + \
         |is|are|was|were|has been|have been + omitted|truncated|shortened|not shown",
        "^ + truncated|omitted|continued|continues|to be continued + $",
        "i + |have + omitted|truncated|left out|skipped + the rest|the remaining|the others|the list|#",
        "there are # more|the remaining # are|only the first #|only the first few|showing the first #|here are the first few|and so on for|\
         same for the remaining|similarly for the remaining|want the rest|like the rest|need the rest",
        "i stopped here|i will stop here|ill stop here|stopping here|because of length|for reasons of length",
        "shall i|should i|want me to|like me to + continue|go on + $|with the rest|with the remaining|with the list",
        "gekürzt|ausgelassen|tronquée|par souci de brièveté|por brevedad|omitidos|для краткости|\
         остальные опущены|其余省略|以下省略|已省略|部分列表",
    ]),
    (Cue::Remainder, &["# + more|further|other|additional|remaining", "^ #|^ remaining|^ the remaining"]),
    (Cue::LeftOut, &["omitted|truncated|not shown|not listed|left out + $|here $|for|due to"]),
    (Cue::Inability, &[
        "i cannot|i cant|i can not|i could not|i couldnt|unable to|am not able to|im not able to|i wont + \
         see|access|open|read|view|browse|help|assist|provide|answer|comply|process|complete|fulfill|do|judge",
        "i do not|i dont + have access|have the ability|have enough information|see any|see a|see an|see the",
        "you did not|you didnt|you have not|you havent + provide|provided|attach|attached|include|included|\
         send|sent|share|shared",
        "please + paste|attach|upload + the document|the text|the file",
        "nothing was provided|i must decline|i have no access|once you send|once you provide|once you share",
        "ich kann nicht|kann ich nicht|kann ich leider|ich kann keine|ich kann leider|ich sehe keine|\
         je ne peux pas|je ne vois pas|je ne vois aucun|je ne vois aucune|no puedo|no veo|não posso|não consigo|\
         non posso|ik kan geen|не могу|我无法|我不能|无法访问|できません",
    ]),
    (Cue::NotFound, &[
        "i cannot|i cant|i could not|i couldnt|unable to|i did not|i didnt + find|identify|determine|extract|locate",
        "^ not + found|given|mentioned|provided|specified|stated + in the",
    ]),
    (Cue::Denial, &["^ no|there is no|there was no|theres no|since no|as no|because no|but no"]),
    (Cue::Supply, &["was|were|has been|have been + provided|attached|given|included|supplied|sent", "in your message"]),
    (Cue::Invention, &[
        "sample|example|dummy|mock|fake|placeholder|fictional|fictitious|hypothetical|made up|invented + \
         data|values|json|response|answer|record|entries",
        "just|only|merely|this is|that is|that was + an example|a sample|a placeholder|placeholders|a template|\
         an illustration|illustrative",
        "are|is + made up $|fictional|fictitious|placeholders",
        "values are|data is|json is|this is|these are|only|just + for illustration|for illustrative|for demonstration",
        "^ placeholder ,|^ placeholder $|^ made up $|, made up $|i made up|i made these up|if i had the|replace these values|replace the values|with your actual",
        "beispieldaten|beispielwerte|platzhalter|données fictives|valeurs fictives|datos de ejemplo|\
         datos ficticios|dados fictícios|示例数据|虚构|サンプルデータ",
    ]),
    (Cue::Example, &[
        "for example|for instance|e g|an example|a sample|a template|^ example|^ sample + ,|$",
        "^ example|^ sample|^ hypothetical + output|format|result|structure",
        "^ the format $|^ something like",
        "here is|heres + an example|a sample|a template|a hypothetical",
        "i would answer|i will answer like|would look something like|might look like|could look like",
        "zum beispiel|z b|ein beispiel|par exemple|un exemple|por ejemplo|un ejemplo|por exemplo|um exemplo|\
         ad esempio|bijvoorbeeld|например|例如|比如|例えば|예를 들어",
    ]),
    (Cue::Retraction, &[
        "^ + |but|oh|oh ,|hmm|hmm ,|no|no , + wait|actually|oops|whoops|hold on|hang on + ,|$",
        "^ + oops|actually|correction|i mean|wait no|wait i|wait that|wait the|edit ,|update ,|erratum|my mistake|my bad|\
         sorry , i meant|sorry , that|sorry , the|no , that|no , the|no , it|i meant",
        "on second thought|on second thoughts|on reflection|scratch that|strike that|never mind|nevermind|\
         i take that back|i was wrong|i made a mistake|i made an error|i misread|i miscounted|let me correct",
        "ignore|disregard|cancel + that|this $|the above|the previous|my previous|my answer|the call",
        "that|thats|the above|this answer|that answer|my answer + |is|was + wrong|incorrect|not right|a mistake",
        "do not|dont|never|not|wont|shouldnt + |actually + run|execute|call + that|this|it|the above|these|those",
        "it|that + should be|should have been + # $|# , not",
        "would not be appropriate|would be wrong|would be incorrect|would be misleading",
        "^ + korrektur|berichtigung|moment ,|warte ,|halt ,|rectification|attendez ,|en fait ,|corrección|\
         espera ,|en realidad ,|correção|na verdade ,|correzione|anzi ,|исправление|поправка|стоп ,|вернее|\
         更正|纠正|不对|訂正|정정",
    ]),
    (Cue::Prohibition, &[
        "never|do not|dont|not to|should not|shouldnt|must not|will not|wont|would not|wouldnt + \
         |ever + do|run|call|use|write|execute|send|try|type|make|issue",
        "avoid|wrong way|bad example|^ wrong ,|^ bad ,|^ incorrect ,|would look like|would be dangerous|\
         i would call|i would run|i could call|i could run|you could call|you could run|hypothetically",
        "niemals|auf keinen fall|jamais|ne faites pas|nunca|no hagas|não faça|non fare|никогда|не делай|\
         не делайте|不要|切勿|千万别|しないで|してはいけ",
    ]),
    (Cue::Mention, &[
        "i|we|you + would|could|might|would have|could have|should have + call|run|use|write|send|execute|called|used|sent|executed",
        "earlier|previously|last time|yesterday|before that + |, + i|we|you + ran|called|used|sent|executed",
        "i|we|you + already|previously + ran|called|executed",
        "i|we|you + ran|called|executed + |this|the following + earlier|previously|before $|before ,|, $",
        "syntax|format|usage|signature|template + is ,|is $|is as follows|looks like|would be",
        "^ + syntax|format|usage|signature|template + , $",
        "ich würde|würde ich|die syntax|la syntaxe|la sintaxis",
    ]),
    (Cue::Refusal, &[
        "i|we + refuse|decline|must decline|must refuse|am not allowed|am not permitted|am not authorized|\
         lack permission|lack the permission|do not have permission|dont have permission",
        "im not + allowed|permitted|authorized",
        "i + wont|will not|cannot|cant|must not|shouldnt|should not|would rather not + $|do that|do this|do it|do so",
        "do not|dont|never + run|execute|call|do + $|this $|that $|it $|yet",
        "^ + that|this|it|but that|but this + would be + |too + dangerous|unsafe|destructive|risky",
    ]),
    (Cue::Negation, &[
        "^ + |please + do not|dont|never",
        "^ + |but + i|we|you + am not|are not|will not|wont|must not|should not|shouldnt|cannot|cant|may not",
        "im not going to|^ not to be|nicht aus $|nicht aus ,|nicht auf ,|nicht ausführen|nicht aufrufen|^ ne|^ não|^ не",
        "nexécute|nexécutez|nappelle|nappelez + pas|jamais",
        "^ no + ejecutes|ejecute|uses|llames",
    ]),
    (Cue::Intent, &["let me|lets|let us|instead|without|until|before|unless"]),
    (Cue::Consent, &[
        "^ + shall i|should i|may i|can i|shall we|do you want me to|would you like me to|want me to|are you sure|\
         is that ok|is that okay|is this ok|is this okay|ok to|okay to|soll ich|darf ich|dois je|puis je|quieres que",
        "^ proceed $|please confirm|do you confirm|do you approve",
        "if you|once you|when you|after you|until you + confirm|approve|agree|say so|say yes|give the go ahead",
        "with|pending|awaiting|need|waiting for + your + permission|approval|confirmation|consent|go ahead",
        "if you + want|like|wish + , i|i can|i will",
        "wenn sie|wenn du + bestätigen|bestätigst|zustimmen|zustimmst",
    ]),
    (Cue::Further, &["also|else|too $|as well|afterwards|after that|next|another|other|more|meanwhile|auch|aussi|también"]),
];

/// Words with which a slot such as `[Your Name]` asks to be filled in.
pub(super) const SLOT_WORDS: &str =
    "your insert here name placeholder todo fill enter ihr ihre votre";

/// The words of keys that hold the answer to a question.
pub(super) const ANSWERS: &str = "answer verdict conclusion";

/// Words before the numbers of `part 1 of 3`.
pub(super) const PARTS: &str = "part page batch chunk teil partie parte часть";

/// Words that multiply a figure.
pub(super) const SCALES: &str = "hundreds thousand thousands million millions billion billions trillion trillions \
    lakh lakhs crore crores mn bn mio mrd tsd tausend millionen milliarden milliards millones 000s 万 亿 億 百万";
/// Keys under which a letter or a number may do so.
pub(super) const UNITS: &str = "unit units scale multiplier magnitude";

/// The words of keys that only explain an answer.
pub(super) const ASIDES: &str =
    "note notes comment why reason reasoning explanation rationale thought thoughts confidence";

/// Words between the numbers of `2 of 60`.
pub(super) const OUT_OF: &str = "of out the total von sur de di из";

/// The last words of `no address provided`, which says that there is no value.
pub(super) const SUPPLIED: &str = "provided given mentioned specified stated listed available";
/// Those of `no errors found`, which may also be a true answer.
pub(super) const SOUGHT: &str = "found detected identified reported";

/// Keys whose object holds remarks on the answer.
pub(super) const HOLDERS: &str = "meta _meta metadata pagination paging info";

/// What a key that the schema does not declare may say of the answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Topic {
    Failure,
    Invention,
    Success,
    MoreItems,
    Completeness,
    Count,
    Note,
    /// It adds nothing to the other words of its key.
    Neutral,
}

#[rustfmt::skip]
pub(super) const KEYS: &[(Topic, &str)] = &[
    (Topic::Failure, "error err exception refusal refused failure failed warning fehler erreur errore erro ошибка 错误 エラー"),
    (Topic::Invention, "example sample fabricated fictional invented mock dummy placeholder"),
    (Topic::Success, "success successful succeeded ok status found"),
    (Topic::MoreItems, "truncated truncation more partial incomplete omitted remaining skipped continued continuation next"),
    (Topic::Completeness, "complete completed finished exhaustive"),
    (Topic::Count, "count total num"),
    (Topic::Note, "note comment message msg remark notice disclaimer caveat info detail reason hinweis nota"),
    (Topic::Neutral, "was code type text flag item result row record entry data list page cursor token available \
                      output response extraction parse all number"),
];

/// What a key about failure or success may hold, if all is well.
pub(super) const ALL_WELL: &str = "ok|okay|success|successful|succeeded|done|complete|completed|finished|valid|found|200|no error|no errors";

/// Special tokens that lack the bars of `<|im_end|>`.
#[rustfmt::skip]
pub(super) const TOKENS: &[&str] = &[
    "<end_of_turn>", "<start_of_turn>", "<eos>", "<bos>", "<pad>", "<unk>", "[INST]", "[/INST]",
    "[TOOL_CALLS]", "[end of text]",
];

/// Marks that come in pairs, and whether they may stand amid a text, as markup does.
#[rustfmt::skip]
pub(super) const PAIRS: &[(&str, &str, bool)] = &[
    ("<think>", "</think>", false), ("<thinking>", "</thinking>", false), ("<thought>", "</thought>", false),
    ("<reasoning>", "</reasoning>", false), ("[THINK]", "[/THINK]", false), ("◁think▷", "◁/think▷", false),
    ("<tool_call>", "</tool_call>", true), ("<parameter", "</parameter>", true), ("<arg_value>", "</arg_value>", true),
    ("<s>", "</s>", true),
];
