//! A built-in format. It answers on the caller's thread, which is never the event loop's.

use plugpen_history::{Discovery, Native, Page, Probe, Wanted};

use super::{Answer, Backend, Fault};

impl Backend for Native {
    fn discover<'a>(&'a self, cursor: Option<&'a str>) -> Answer<'a, Discovery> {
        Box::pin(async move { Ok(Native::discover(self, cursor)) })
    }

    fn probe<'a>(&'a self, wanted: Wanted<'a>) -> Answer<'a, Probe> {
        Box::pin(async move { Native::probe(self, wanted) })
    }

    fn parse<'a>(
        &'a self,
        wanted: Wanted<'a>,
        revision: &'a str,
        cursor: Option<&'a str>,
    ) -> Answer<'a, Page> {
        Box::pin(async move { Native::parse(self, wanted, revision, cursor) })
    }

    fn name(&self, typed: &str) -> Result<String, Fault> {
        Native::name(self, typed)
    }

    fn problems(&self) -> Vec<String> {
        Native::problems(self).into()
    }

    fn forget(&self, wanted: Wanted) {
        Native::forget(self, wanted);
    }
}
