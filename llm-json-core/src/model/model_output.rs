//! What a model closure gives back.

use crate::base::reply::Reply;
use std::convert::Infallible;
use std::fmt;

/// What a model closure may return, or a stream yield: a `String`, a `&str`, a [`Reply`], or a
/// `Result` of one. This trait is sealed.
pub trait ModelOutput: sealed::Sealed {
    /// The closure's own error, which comes back in [`ExtractError`](crate::ExtractError).
    type Error: fmt::Debug + 'static;

    #[doc(hidden)]
    fn into_reply(self) -> Result<Reply, Self::Error>;

    /// The output, if it is text alone. A chunk is then read with no copy.
    #[doc(hidden)]
    fn as_text(&self) -> Option<&str> {
        None
    }
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! infallible {
    ($($output:ty => $as_text:expr),*) => {$(
        impl sealed::Sealed for $output {}

        impl ModelOutput for $output {
            type Error = Infallible;

            fn into_reply(self) -> Result<Reply, Infallible> {
                Ok(self.into())
            }

            fn as_text(&self) -> Option<&str> {
                $as_text(self)
            }
        }
    )*};
}
infallible!(String => |text| Some(String::as_str(text)), &str => |&text| Some(text), Reply => |_| None);

impl<R, E> sealed::Sealed for Result<R, E> {}

impl<R: Into<Reply>, E: fmt::Debug + 'static> ModelOutput for Result<R, E> {
    type Error = E;

    fn into_reply(self) -> Result<Reply, E> {
        self.map(Into::into)
    }
}
