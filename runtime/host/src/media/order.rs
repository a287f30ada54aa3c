//! Turns a request into a job, in the caller's own process: its files are copied, and its provider chosen.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use plugpen_manifest::bounds;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Job;
use super::choice::{Offer, is_called};
use super::engine::Request as Errand;
use super::job::{Record, new_id};
use super::request::{Reference, Request, invalid};
use super::store::Store;
use crate::call::Readable;
use crate::catalogue::Catalogue;
use crate::database::Tables;
use crate::error::{IoContext, Result};
use crate::home::create_private_folder;
use crate::package::Digest;
use crate::{Host, stored};

/// The user, and the plugins that have the user's rights.
pub(super) const MAIN_OWNER: &str = "main";
/// Of all the files of one request.
const MAX_INPUT_BYTES: u64 = 1 << 30;
const MAX_ID: usize = 200;

/// What is to be made, and by whom.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Order {
    /// An image, video or speech request, in Kiki's shape.
    pub request: Value,
    /// The default is the kind's, or the only one that is ready.
    pub provider: Option<String>,
    /// The default is the provider's.
    pub model: Option<String>,
    /// With the same id again in the same session, the first job is returned.
    pub request_id: Option<String>,
}

/// Who asks for media, and from where.
#[derive(Clone)]
pub(super) struct Customer {
    pub session: String,
    pub workspace: PathBuf,
    /// The plugin whose tool asks, and whose rules hold for the request's files.
    pub plugin: Option<String>,
    pub is_sandboxed: bool,
}

impl Customer {
    pub fn owner(&self) -> String {
        match &self.plugin {
            Some(plugin) if self.is_sandboxed => format!("plugin:{plugin}"),
            _ => MAIN_OWNER.into(),
        }
    }

    /// The daemon's catalogue has every plugin that is on anywhere.
    pub fn offer<'a>(&self, host: &Host, catalogue: &'a Catalogue) -> Result<Offer<'a>> {
        Offer::new(&host.0.home, catalogue, |entry| {
            entry.record.switches.position(&self.session, &self.workspace).is_on
        })
    }
}

impl Host {
    pub(super) fn user(&self) -> Customer {
        let (session, workspace) = (self.0.session.id().to_string(), self.workspace().into());
        Customer { session, workspace, plugin: None, is_sandboxed: false }
    }

    /// Starts a job in this session, and returns at once. Its paths must lie in the workspace.
    pub async fn start_media_job(&self, order: Order) -> Result<Job> {
        Ok(self.place(self.user(), order).await?.located(&self.0.home))
    }

    pub(super) async fn place(&self, customer: Customer, order: Order) -> Result<Job> {
        let Order { request, provider, model, request_id } = order;
        let (request, request_id) = (Request::read(&request)?, request_id.unwrap_or_else(new_id));
        bounds::filled("request_id", &request_id, MAX_ID).map_err(invalid)?;
        model
            .iter()
            .try_for_each(|model| bounds::length("model", model, MAX_ID))
            .map_err(invalid)?;
        let mut job = Job::new(&customer.session, customer.owner(), request_id, request.kind());
        job.model = model.filter(|model| !model.is_empty());
        let unplaced = job.clone();
        let prepared = self
            .on_own_thread(move |host| host.prepare(&customer, job, request, provider.as_deref()))
            .await;
        let placed = match prepared {
            // If this fails, the daemon may have the job all the same, and so needs its files.
            Ok(Ok(record)) => Ok(self.ask_engine::<Job>(Errand::Start(record), None).await?),
            Ok(Err(earlier)) => Ok(earlier),
            Err(error) => Err(error),
        };
        if !placed.as_ref().is_ok_and(|job| job.job_id == unplaced.job_id) {
            unplaced.clear_staging(&self.0.home);
        }
        placed
    }

    /// The new job, or else the earlier one with its request id, whatever has become of that one's provider.
    fn prepare(
        &self,
        customer: &Customer,
        job: Job,
        mut request: Request,
        named: Option<&str>,
    ) -> Result<Result<Box<Record>, Job>> {
        let (store, catalogue) = (Store::open(&self.0.home)?, self.0.catalogue()?);
        let contents = self.stage(customer, &mut request, &self.0.home.staging(&job.job_id))?;
        let (revision, handle, unsaved, originals) = Default::default();
        let fingerprint =
            Digest::of(json!([job.model, request.canonical(), contents]).to_string().as_bytes());
        let mut record = Record {
            job,
            fingerprint,
            unsent: Some(request),
            revision,
            handle,
            unsaved,
            originals,
        };
        if let Some(earlier) =
            store.earlier(&record, |id| named.is_none_or(|name| is_called(id, name)))?
        {
            return Ok(Err(earlier));
        }
        record.job.provider =
            customer.offer(self, &catalogue)?.choose(record.job.kind, named)?.id.clone();
        Ok(Ok(record.into()))
    }

    /// Copies the files that `request` names, has it name the copies, and returns their digests.
    fn stage(
        &self,
        customer: &Customer,
        request: &mut Request,
        staging: &Path,
    ) -> Result<Vec<String>> {
        let catalogue = self.0.catalogue()?;
        let entry = customer.plugin.as_ref().map(|id| catalogue.entry(id)).transpose()?;
        let readable =
            Readable::new(&self.0, &customer.workspace, entry.map_or(&[], |it| &it.record.rules))?;
        let (mut digests, mut left) = (Vec::new(), MAX_INPUT_BYTES);
        for (index, reference) in request.references().into_iter().enumerate() {
            let (name, (file, metadata)) = match &*reference {
                Reference::Path(path) => (path, readable.open(path)?),
                Reference::FileId(id) => {
                    (id, crate::im::open_file(&self.0.home, &customer.session, id)?)
                }
                Reference::Url(_) => continue,
            };
            left = left.checked_sub(metadata.len()).ok_or_else(|| {
                invalid(format!("has over {} GiB of files", MAX_INPUT_BYTES >> 30))
            })?;
            let inner = format!("inputs/{index}.{}", stored::plain_extension(name));
            create_private_folder(&staging.join("inputs"))?;
            let copy = staging.join(&inner);
            digests.push(copy_and_digest(file.take(metadata.len()), &copy).doing("write", &copy)?);
            *reference = Reference::Path(inner);
        }
        Ok(digests)
    }
}

fn copy_and_digest(mut from: io::Take<File>, to: &Path) -> io::Result<String> {
    let mut copy = File::create_new(to)?;
    io::copy(&mut from, &mut copy)?;
    copy.sync_all()?;
    Ok(blake3::Hasher::new().update_reader(File::open(to)?)?.finalize().to_string())
}
