//! Which rules apply to which types. The compiler decides, so type aliases are seen through.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::marker::PhantomData;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::num::NonZero;
use std::rc::Rc;
use std::sync::Arc;

/// A type that takes the rules of one kind. Wrappers and derived newtypes forward all kinds at once.
pub trait Accepts<Kind> {
    const RANGE: Range = Range(None);
}

/// Declares a kind of rule, and the trait whose error says what to write.
macro_rules! kinds {
    ($($name:ident $kind:ident $message:literal $label:literal;)*) => {$(
        pub enum $kind {}

        #[diagnostic::on_unimplemented(
            message = $message,
            label = $label,
            note = "for a rule on each item of a list or map, write `each(...)`",
            note = "for a type that is written in JSON as another, add `#[llm(wire = OtherType)]`"
        )]
        pub trait $name {
            const RANGE: Range;
        }

        #[diagnostic::do_not_recommend]
        impl<T: Accepts<$kind> + ?Sized> $name for T {
            const RANGE: Range = T::RANGE;
        }
    )*};
}

kinds! {
    Number IsNumber "this rule applies to a number, and `{Self}` is not one"
        "for a length, write `min_len` or `max_len`";
    Text IsText "this rule applies to a string, and `{Self}` is not one" "not a string";
    Length HasLength "this rule applies to a string, a list or a map, and `{Self}` is none of them"
        "for a number, write `min` or `max`";
    List IsList "this rule applies to a list, and `{Self}` is not one" "not a list";
}

pub enum IsFindable {}

#[diagnostic::on_unimplemented(
    message = "`sourced` applies to strings, numbers, dates, times and lists of them, and `{Self}` is none of those",
    label = "this cannot be found in a text",
    note = "for a value that is judged, such as a `bool` or an enum, make the field a `Cited<T>`",
    note = "for a struct, mark its own fields",
    note = "for a type that is written in JSON as another, add `#[llm(wire = OtherType)]`"
)]
pub trait Sourced {
    const RANGE: Range = Range(None);
}

#[diagnostic::do_not_recommend]
impl<T: Accepts<IsFindable> + ?Sized> Sourced for T {}

#[diagnostic::on_unimplemented(
    message = "`each` applies to a list or a map, and `{Self}` is not one",
    label = "write these rules without `each`"
)]
pub trait Items {
    type Item;
}

/// The limits of an integer type; none for any other number.
pub struct Range(Option<(i128, i128)>);

impl Range {
    /// Whether the type can hold a number, which is given in both casts.
    pub const fn holds(&self, whole: i128, float: f64) -> bool {
        match self.0 {
            Some((min, max)) => whole as f64 == float && min <= whole && whole <= max,
            None => true,
        }
    }
}

/// Finds out whether `T` is a number: the inherent constants hide the trait's where they apply.
pub struct MaybeNumber<T>(PhantomData<T>);

impl<T: Number> MaybeNumber<T> {
    pub const RANGE: Range = T::RANGE;
    pub const TAKES_TEXT: bool = T::RANGE.0.is_none();
}

pub trait NotANumber {
    const RANGE: Range = Range(None);
    const TAKES_TEXT: bool = true;
}

impl<T> NotANumber for MaybeNumber<T> {}

/// The type of the values in a constant that `one_of` names.
#[diagnostic::on_unimplemented(
    message = "`one_of` takes a constant list of `&str` or of numbers, and not of `{Self}`"
)]
pub trait Choice {
    type Kind;
}

impl Choice for &str {
    type Kind = IsText;
}

macro_rules! numeric_choice {
    ($($number:ty)*) => {$(
        impl Choice for $number {
            type Kind = IsNumber;
        }
    )*};
}

numeric_choice!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

impl<T> MaybeNumber<T> {
    /// Whether there are any `choices`. It compiles only if a `T` can hold them.
    pub const fn can_choose<C: Choice>(choices: &[C]) -> bool
    where
        T: Accepts<C::Kind>,
    {
        !choices.is_empty()
    }
}

pub const fn has_choice(mut choices: &[&str], wanted: &str) -> bool {
    while let [choice, rest @ ..] = choices {
        let mut choice = choice.as_bytes();
        let mut wanted = wanted.as_bytes();
        while let ([a, choice_rest @ ..], [b, wanted_rest @ ..]) = (choice, wanted)
            && *a == *b
        {
            choice = choice_rest;
            wanted = wanted_rest;
        }
        if choice.is_empty() && wanted.is_empty() {
            return true;
        }
        choices = rest;
    }
    false
}

macro_rules! findable {
    ($($scalar:ty),*) => {$(
        impl Accepts<IsFindable> for $scalar {}
    )*};
}

findable!(f32, f64, serde_json::Number, IpAddr, Ipv4Addr, Ipv6Addr);
#[cfg(feature = "rust_decimal")]
findable!(rust_decimal::Decimal);
#[cfg(feature = "chrono")]
findable!(chrono::NaiveDate, chrono::NaiveTime, chrono::NaiveDateTime);
#[cfg(feature = "chrono")]
impl<Zone: chrono::TimeZone> Accepts<IsFindable> for chrono::DateTime<Zone> {}
#[cfg(feature = "jiff")]
findable!(jiff::civil::Date, jiff::civil::Time, jiff::civil::DateTime);
#[cfg(feature = "jiff")]
findable!(jiff::Timestamp, jiff::ZonedDateTime);
#[cfg(feature = "jiff02")]
findable!(jiff02::civil::Date, jiff02::civil::Time, jiff02::civil::DateTime);
#[cfg(feature = "jiff02")]
findable!(jiff02::Timestamp, jiff02::Zoned);
#[cfg(feature = "time")]
findable!(time::Date, time::Time, time::PrimitiveDateTime, time::OffsetDateTime);
findable!(super::dates::DateTime);

macro_rules! integer {
    ($($integer:ty)*) => {$(
        impl Accepts<IsNumber> for $integer {
            // Bounds have 64 bits, so the top half of a `u128` makes no difference.
            const RANGE: Range = Range(Some((Self::MIN as i128, Self::MAX as i128 & i128::MAX)));
        }

        impl Accepts<IsNumber> for NonZero<$integer> {
            const RANGE: Range = <$integer as Accepts<IsNumber>>::RANGE;
        }

        findable!($integer, NonZero<$integer>);
    )*};
}

integer!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

impl Accepts<IsNumber> for f32 {}
impl Accepts<IsNumber> for f64 {}
impl Accepts<IsNumber> for serde_json::Number {}
#[cfg(feature = "rust_decimal")]
impl Accepts<IsNumber> for rust_decimal::Decimal {}

macro_rules! text {
    ($($text:ty),*) => {$(
        impl Accepts<IsText> for $text {}
        impl Accepts<HasLength> for $text {}
        findable!($text);
    )*};
}

text!(str, String, char, std::path::PathBuf);
#[cfg(feature = "url")]
text!(url::Url);
#[cfg(feature = "uuid")]
text!(uuid::Uuid);

macro_rules! collection {
    ([$($generics:tt)*] $collection:ty => $item:ty) => {
        impl<$($generics)*> Accepts<HasLength> for $collection {}

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Items for $collection {
            type Item = $item;
        }
    };
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty,)*) => {$(
        collection!([$($generics)*] $list => T);
        impl<$($generics)*> Accepts<IsList> for $list {}
        impl<$($generics)*> Accepts<IsFindable> for $list where T: Accepts<IsFindable> {}
    )*};
}

lists! {
    [T] [T],
    [T, const N: usize] [T; N],
    [T] Vec<T>,
    [T] VecDeque<T>,
    [T] LinkedList<T>,
    [T] BinaryHeap<T>,
    [T] BTreeSet<T>,
    [T, S] HashSet<T, S>,
}

collection!([K, V] BTreeMap<K, V> => V);
collection!([K, V, S] HashMap<K, V, S> => V);
collection!([] serde_json::Map<String, serde_json::Value> => serde_json::Value);

macro_rules! wrappers {
    ($([$($bounds:tt)*] $wrapper:ty,)*) => {$(
        impl<Kind, T: Accepts<Kind> $($bounds)*> Accepts<Kind> for $wrapper {
            const RANGE: Range = T::RANGE;
        }

        #[diagnostic::do_not_recommend]
        impl<T: Items $($bounds)*> Items for $wrapper {
            type Item = T::Item;
        }
    )*};
}

wrappers! {
    [] Option<T>,
    [+ ?Sized] Box<T>,
    [+ ?Sized] Rc<T>,
    [+ ?Sized] Arc<T>,
    [+ ToOwned + ?Sized] Cow<'_, T>,
}
