//! A session at one moment, before anything has been read from the disk.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use super::notices::Notices;
use crate::config::{Flags, Layers, Settings, Verbosity};
use crate::ide::{Services, Snapshot, checked_in_settings};
use crate::process::Cancel;
use crate::project::{RootId, Workspace};
use crate::vfs::{Disk, Files, Overlays, Revision};

/// Cheap to clone, and unaffected by later changes.
#[derive(Clone)]
pub struct State {
    pub(super) folders: Arc<[PathBuf]>,
    pub(super) client_settings: Arc<Value>,
    pub(super) overlays: Arc<Overlays>,
    pub(super) services: Arc<Services>,
    pub(super) notices: Arc<Notices>,
    /// Each open document with its root, as last found in the background.
    pub(super) owners: Arc<Mutex<Vec<(PathBuf, RootId)>>>,
    flags: Flags,
    disk: Arc<Disk>,
    resolved: Arc<Mutex<Option<Resolved>>>,
}

/// The last workspace, and what it was made from.
struct Resolved {
    folders: Arc<[PathBuf]>,
    client_settings: Arc<Value>,
    checked_in: Option<Revision>,
    workspace: Arc<Workspace>,
}

impl State {
    pub(super) fn new(
        folders: Vec<PathBuf>,
        flags: Flags,
        services: Services,
        notices: Notices,
    ) -> State {
        State {
            folders: folders.into(),
            client_settings: Arc::default(),
            overlays: Arc::default(),
            services: Arc::new(services),
            notices: Arc::new(notices),
            owners: Arc::default(),
            flags,
            disk: Arc::default(),
            resolved: Arc::default(),
        }
    }

    pub fn overlays(&self) -> &Arc<Overlays> {
        &self.overlays
    }

    /// Reads the disk, so this is for workers only.
    pub fn snapshot(&self, cancel: Cancel) -> Snapshot {
        let files = Files::new(self.disk.clone(), self.overlays.clone());
        let workspace = self.workspace(&files);
        Snapshot { files, workspace, services: self.services.clone(), cancel }
    }

    fn workspace(&self, files: &Files) -> Arc<Workspace> {
        let file = checked_in_settings(files, &self.folders);
        let checked_in = file.as_ref().map(|file| file.revision());
        let mut resolved = self.resolved.lock();
        let earlier = resolved.as_ref().filter(|earlier| earlier.folders == self.folders);
        if let Some(earlier) = earlier
            && earlier.checked_in == checked_in
            && Arc::ptr_eq(&earlier.client_settings, &self.client_settings)
        {
            return earlier.workspace.clone();
        }
        let (settings, problems) = Settings::resolve(Layers {
            checked_in: file.as_ref().map(|file| file.as_str()),
            client: &self.client_settings,
            flags: self.flags,
        });
        self.notices.set_verbosity(settings.notification_verbosity);
        for problem in problems {
            self.notices.tell(Verbosity::Warning, problem.to_string());
        }
        let unchanged = earlier.filter(|earlier| **earlier.workspace.settings() == settings);
        let workspace = unchanged.map_or_else(
            || Arc::new(Workspace::new(self.folders.to_vec(), Arc::new(settings))),
            |earlier| earlier.workspace.clone(),
        );
        let (folders, client_settings) = (self.folders.clone(), self.client_settings.clone());
        *resolved =
            Some(Resolved { folders, client_settings, checked_in, workspace: workspace.clone() });
        workspace
    }
}
