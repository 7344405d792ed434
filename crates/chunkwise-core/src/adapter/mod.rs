//! Components made from iterators, closures and other components.
//!
//! | To get a | From | Use |
//! | --- | --- | --- |
//! | reader | an iterator | [`iter`] |
//! | reader | a closure | [`reader`] |
//! | reader | several readers, one after another | [`Chain`] |
//! | processor | a closure | [`processor`] |
//! | processor | two processors, one after the other | [`compose`] |
//! | processor | two processors, one or the other | [`classify`] |
//! | writer | a closure | [`writer`] |
//! | writer | several writers | [`CompositeWriter`] |
//!
//! A processor or writer from here is `Clone` if its parts are, and can then be given to a step as
//! it is. Otherwise build it in `processor_with` or `writer_with`.

mod chain;
mod closures;
mod composite_writer;
mod group;
mod iterator;
mod processors;
mod routes;
mod selectors;

pub use self::chain::Chain;
pub use self::closures::{FromFn, processor, reader, writer};
pub use self::composite_writer::CompositeWriter;
pub use self::iterator::iter;
pub use self::processors::{Classified, Composed, classify, compose};
