//! A listener for each single call, made of a closure.

use super::{ItemListener, JobListener, Skipped, StepListener};
use crate::{
    ChunkContext, Counters, Error, ExitStatus, JobExecution, Reject, Result, Scope, StepExecution,
};

/// For each call, a function of its name. `fn $flag` is the trait's question about read-ahead.
macro_rules! from_closure {
    ($listener:ident $generics:tt $([$($flag:tt)*] $call:ident $arguments:tt -> $result:ty;)*) => {
        $(from_closure!(@one $listener $generics [$($flag)*] $call $arguments -> $result);)*
    };
    (@one $listener:ident [$($generic:ident),*] [$($flag:ident = $answer:literal)?]
        $call:ident($($name:ident: $ty:ty),*) -> $result:ty) => {
        #[doc = concat!("A listener with just [`", stringify!($listener), "::", stringify!($call), "`].")]
        pub fn $call<$($generic,)* F>(call: F) -> impl $listener<$($generic),*> + Clone
        where
            F: FnMut($($ty),*) -> Result<$result> + Clone + Send + 'static,
        {
            #[derive(Clone)]
            struct Closure<F>(F);

            impl<$($generic,)* F> $listener<$($generic),*> for Closure<F>
            where
                F: FnMut($($ty),*) -> Result<$result> + Send + 'static,
            {
                $(fn $flag(&self) -> bool { $answer })?

                fn $call(&mut self, $($name: $ty),*) -> Result<$result> {
                    (self.0)($($name),*)
                }
            }

            Closure(call)
        }
    };
}

from_closure! { JobListener []
    [] before_job(job: &JobExecution, cx: &mut ChunkContext<'_>) -> ();
    [] after_job(job: &JobExecution, cx: &mut ChunkContext<'_>) -> Option<ExitStatus>;
}

from_closure! { StepListener []
    [watches_chunks = false] before_step(cx: &mut ChunkContext<'_>) -> ();
    [watches_chunks = false] after_step(step: &StepExecution, cx: &mut ChunkContext<'_>) -> Option<ExitStatus>;
    [] before_chunk(cx: &mut ChunkContext<'_>) -> ();
    [watches_chunks = false] on_skip(reject: &Reject, cx: &mut ChunkContext<'_>) -> ();
    [] before_commit(chunk: &Counters, cx: &mut ChunkContext<'_>) -> ();
    [] after_chunk(step: &StepExecution, scope: &Scope) -> ();
    [] on_chunk_error(error: &Error, scope: &Scope) -> ();
    [watches_chunks = false] on_retry_error(error: &Error, attempt: u32, scope: &Scope) -> ();
    [watches_chunks = false] before_retry(attempt: u32, scope: &Scope) -> ();
    [watches_chunks = false] after_retry(error: Option<&Error>, scope: &Scope) -> ();
}

from_closure! { ItemListener [I, O]
    [needs_before_process = false] before_read(cx: &mut ChunkContext<'_>) -> ();
    [needs_before_process = false] after_read(item: &I, cx: &mut ChunkContext<'_>) -> ();
    [needs_before_process = false] on_read_error(error: &Error, scope: &Scope) -> ();
    [] before_process(item: &I, scope: &Scope) -> ();
    [needs_before_process = false] after_process(output: Option<&O>, scope: &Scope) -> ();
    [needs_before_process = false] on_process_error(error: &Error, scope: &Scope) -> ();
    [watches_input = false] before_write(items: &[O], cx: &mut ChunkContext<'_>) -> ();
    [watches_input = false] after_write(items: &[O], cx: &mut ChunkContext<'_>) -> ();
    [watches_input = false] on_write_error(items: &[O], error: &Error, scope: &Scope) -> ();
    [watches_input = false] on_skipped_item(item: Skipped<'_, I, O>, reject: &Reject, cx: &mut ChunkContext<'_>) -> ();
}
