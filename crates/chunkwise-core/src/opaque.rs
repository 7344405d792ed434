//! `Debug` for the public types that have nothing to show.

/// Implements `Debug` as the type's name alone, since its closures and connections cannot be
/// printed, and its bound values may be secrets.
#[doc(hidden)]
#[macro_export]
macro_rules! opaque_debug {
    ($name:ident $(<$($parameter:tt $(: $bound:path)?),+>)?) => {
        impl$(<$($parameter $(: $bound)?),+>)? ::std::fmt::Debug for $name$(<$($parameter),+>)? {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                formatter.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}
