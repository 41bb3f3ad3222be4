//! Opens the connection to the web behind each address, once.

use std::cell::RefCell;
use std::sync::Arc;

use indexmap::IndexMap;

use super::OpenProject;
use super::stores::with_variables;
use crate::connectors::Site;
use crate::plan::catalog::SourceName;
use crate::value::Failure;
use crate::workspace::settings::key;

/// By the connection's name.
pub(super) type Sites = RefCell<IndexMap<String, Arc<Site>>>;

impl OpenProject {
    /// Every evaluation shares it, and so its replies. Its variables are read now; it sends nothing.
    pub fn site(&self, source: &SourceName) -> Result<Arc<Site>, Failure> {
        self.refuse_in_test(source)?;
        let answering = self.connections.answering(source);
        let Some((name, settings)) = answering.and_then(|it| Some((&it.name, it.web.as_ref()?))) else {
            // A reply links to its next page by where the service really is.
            let open = self.sites.borrow().values().find(|site| site.is_really(&source.to_string())).cloned();
            return open.ok_or_else(|| self.connections.unanswered(source));
        };
        if let Some(site) = self.sites.borrow().get(name) {
            return Ok(site.clone());
        }
        let title = format!("[connection.{}]", key(name));
        let expand = |key: &str, value: &str| {
            with_variables(value)
                .map_err(|failure| failure.with_help(format!("Set it, or change the connection's `{key}`.")))
        };
        let site = Site::open(title.clone(), settings, &expand, &self.store_options())
            .map_err(|failure| Failure { message: format!("{title}: {}", failure.message), ..failure })?;
        Ok(self.sites.borrow_mut().entry(name.clone()).or_insert(Arc::new(site)).clone())
    }
}
