//! How a request that acts for the user shows what it does, with standard messages only.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam::channel::unbounded;
use lsp_types::notification::{LogMessage, ShowMessage};
use lsp_types::{
    LogMessageParams, MessageType, ProgressToken, ShowMessageParams, WorkDoneProgressParams,
};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::context::Context;
use crate::config::Verbosity;
use crate::vfs::Shadows;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// Progress that lasts less than this would only flicker.
const PROGRESS_DELAY: Duration = Duration::from_millis(200);

/// Shown as progress until it is dropped.
pub struct Job<'a> {
    context: &'a Context,
    token: Option<ProgressToken>,
    last_report: Mutex<Option<Instant>>,
}

impl<'a> Job<'a> {
    pub fn begin(context: &'a Context, title: &str) -> Job<'a> {
        Job::begin_with(context, title, None)
    }

    /// Under the client's token, if it has given one.
    fn begin_with(context: &'a Context, title: &str, token: Option<ProgressToken>) -> Job<'a> {
        static JOBS: AtomicU64 = AtomicU64::new(0);
        let create = || {
            let token = format!("job-{}", JOBS.fetch_add(1, Ordering::Relaxed));
            context.outbox.request("window/workDoneProgress/create", &json!({ "token": token }));
            ProgressToken::String(token)
        };
        let token = token.or_else(|| context.client.shows_progress().then(create));
        let job = Job { context, token, last_report: Mutex::default() };
        job.progress(json!({ "kind": "begin", "title": title }));
        job
    }

    /// A line of a program's output.
    pub fn log(&self, line: &str) {
        let params = LogMessageParams { typ: MessageType::LOG, message: line.to_owned() };
        self.context.outbox.notify::<LogMessage>(params);
    }

    pub fn report(&self, message: &str) {
        let mut last = self.last_report.lock();
        if last.is_none_or(|last| last.elapsed() >= PROGRESS_INTERVAL) {
            *last = Some(Instant::now());
            self.progress(json!({ "kind": "report", "message": message }));
        }
    }

    fn progress(&self, value: Value) {
        if let Some(token) = &self.token {
            let params = json!({ "token": token, "value": value });
            self.context.outbox.sender.notify("$/progress", &params);
        }
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.progress(json!({ "kind": "end" }));
    }
}

/// Shows progress if `work` turns out to be slow. `work` may say what it is doing.
pub fn with_progress<T>(
    context: &Context,
    title: &str,
    params: WorkDoneProgressParams,
    work: impl FnOnce(&(dyn Fn(&str) + Sync)) -> T,
) -> T {
    let (steps, reported) = unbounded::<String>();
    let deadline = Instant::now() + PROGRESS_DELAY;
    let show = move || {
        let latest = std::iter::from_fn(|| reported.recv_deadline(deadline).ok()).last();
        if Instant::now() >= deadline {
            let job = Job::begin_with(context, title, params.work_done_token);
            for step in latest.into_iter().chain(reported) {
                job.progress(json!({ "kind": "report", "message": step }));
            }
        }
    };
    thread::scope(|scope| {
        if let Err(error) = thread::Builder::new().name("progress".into()).spawn_scoped(scope, show)
        {
            log::warn!("cannot show progress: {error}");
        }
        work(&move |step| drop(steps.send(step.to_owned())))
    })
}

pub fn tell(context: &Context, level: Verbosity, message: String) {
    if level <= context.snapshot.settings().notification_verbosity {
        let typ = match level {
            Verbosity::Error => MessageType::ERROR,
            Verbosity::Warning => MessageType::WARNING,
            _ => MessageType::INFO,
        };
        context.outbox.notify::<ShowMessage>(ShowMessageParams { typ, message });
    }
}

/// Opens `text` as a file called `name`, which lasts as long as the server. False if the client
/// cannot be asked to.
pub fn open(context: &Context, name: &str, text: &str) -> anyhow::Result<bool> {
    static SHOWN: Mutex<Vec<Shadows>> = Mutex::new(Vec::new());
    if !context.client.has("/window/showDocument/support") {
        return Ok(false);
    }
    let directory = Shadows::new()?;
    let path = directory.add(name, &format!("{}\n", text.trim_end()))?;
    SHOWN.lock().push(directory);
    let params = json!({ "uri": context.uri(&path)?, "takeFocus": true });
    context.outbox.request("window/showDocument", &params);
    Ok(true)
}
