//! `wasi:filesystem` over [`Files`]. This file translates, and decides nothing.

use std::fs::FileTimes;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use cap_std::fs::{FileType, Metadata, MetadataExt};
use plugpen_manifest::Access;
use wasmtime::component::{Resource, ResourceTable};
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, Descriptor, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry,
    DirectoryEntryStream, ErrorCode, MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};

use super::open::{Listing, Node, OpenFile};
use super::streams::{Reader, Writer, read_at};
use super::{Error, Files, normalize};
use crate::Reason;

type Handle = Resource<Descriptor>;

pub(crate) struct WasiFiles<'a> {
    pub files: &'a mut Files,
    pub table: &'a mut ResourceTable,
}

/// The bindings fix the types of their handles, but the table holds ours, and checks that it does.
fn retype<From: 'static, To: 'static>(handle: &Resource<From>) -> Resource<To> {
    Resource::new_own(handle.rep())
}

fn follows(flags: PathFlags) -> bool {
    flags.contains(PathFlags::SYMLINK_FOLLOW)
}

impl WasiFiles<'_> {
    fn node(&self, handle: &Handle) -> FsResult<&Node> {
        Ok(self.table.get(&retype::<_, Node>(handle))?)
    }

    fn file(&self, handle: &Handle) -> FsResult<&Arc<OpenFile>> {
        match self.node(handle)? {
            Node::File(file) => Ok(file),
            Node::Folder(_) => Err(ErrorCode::IsDirectory.into()),
        }
    }

    fn readable_file(&self, handle: &Handle) -> FsResult<&Arc<OpenFile>> {
        Ok(Some(self.file(handle)?).filter(|file| file.readable).ok_or(ErrorCode::BadDescriptor)?)
    }

    fn folder(&self, handle: &Handle) -> FsResult<PathBuf> {
        match self.node(handle)? {
            Node::Folder(path) => Ok(path.clone()),
            Node::File(_) => Err(ErrorCode::NotDirectory.into()),
        }
    }

    /// The path that the guest means. After this the call may block.
    async fn path(&mut self, folder: &Handle, path: &str) -> FsResult<PathBuf> {
        self.files.lane.leave_event_loop().await;
        Ok(self.files.join(&self.folder(folder)?, path)?)
    }

    async fn metadata(&mut self, handle: &Handle) -> FsResult<Option<Metadata>> {
        match self.node(handle)? {
            Node::File(open) => Ok(Some(open.metadata(self.files.has_written)?)),
            Node::Folder(_) => self.metadata_at(handle, PathFlags::empty(), ".").await,
        }
    }

    async fn metadata_at(
        &mut self,
        folder: &Handle,
        flags: PathFlags,
        path: &str,
    ) -> FsResult<Option<Metadata>> {
        let as_text = normalize(&self.folder(folder)?, path.as_ref());
        let is_quick =
            !path.is_empty() && !path.contains("..") && self.files.is_starting_point(&as_text);
        let path = if is_quick { as_text } else { self.path(folder, path).await? };
        Ok(self.files.metadata(path, follows(flags))?)
    }

    fn writer(
        &mut self,
        handle: &Handle,
        offset: Option<u64>,
    ) -> FsResult<Resource<DynOutputStream>> {
        let file = self.file(handle)?.clone();
        file.writable()?;
        Ok(self.table.push(Box::new(Writer { file, offset }) as DynOutputStream)?)
    }
}

impl preopens::Host for WasiFiles<'_> {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Handle, String)>> {
        Ok(vec![(retype(&self.table.push(Node::Folder("/".into()))?), "/".into())])
    }
}

impl types::Host for WasiFiles<'_> {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> wasmtime::Result<Option<ErrorCode>> {
        Ok(self.table.get(&error)?.downcast_ref().copied())
    }
}

impl types::HostDescriptor for WasiFiles<'_> {
    async fn open_at(
        &mut self,
        folder: Handle,
        lookup: PathFlags,
        path: String,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Handle> {
        let path = self.path(&folder, &path).await?;
        let node = self.files.open(path, follows(lookup), how, flags)?;
        Ok(retype(&self.table.push(node)?))
    }

    fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        if let Node::File(file) = self.table.delete(retype::<_, Node>(&handle))?
            && file.change.is_some()
        {
            self.files.keep_changes(|path| path == file.path)?;
        }
        Ok(())
    }

    fn read_via_stream(
        &mut self,
        handle: Handle,
        offset: u64,
    ) -> FsResult<Resource<DynInputStream>> {
        let file = self.readable_file(&handle)?.clone();
        Ok(self.table.push(Box::new(Reader { file, offset }) as DynInputStream)?)
    }

    fn write_via_stream(
        &mut self,
        handle: Handle,
        offset: u64,
    ) -> FsResult<Resource<DynOutputStream>> {
        self.writer(&handle, Some(offset))
    }

    fn append_via_stream(&mut self, handle: Handle) -> FsResult<Resource<DynOutputStream>> {
        self.writer(&handle, None)
    }

    async fn read(
        &mut self,
        handle: Handle,
        length: u64,
        offset: u64,
    ) -> FsResult<(Vec<u8>, bool)> {
        let bytes = read_at(
            &self.readable_file(&handle)?.file,
            offset,
            length.try_into().unwrap_or(usize::MAX),
        )?;
        let at_end = bytes.is_empty() && length > 0;
        Ok((bytes, at_end))
    }

    async fn write(&mut self, handle: Handle, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        self.file(&handle)?.write(&bytes, Some(offset))?;
        Ok(bytes.len() as u64)
    }

    async fn set_size(&mut self, handle: Handle, size: u64) -> FsResult<()> {
        Ok(self.file(&handle)?.set_length(size)?)
    }

    async fn advise(
        &mut self,
        handle: Handle,
        _offset: u64,
        _length: u64,
        _advice: Advice,
    ) -> FsResult<()> {
        self.file(&handle).map(drop)
    }

    async fn sync(&mut self, handle: Handle) -> FsResult<()> {
        match self.node(&handle)? {
            Node::File(open) if open.change.is_some() => {
                Ok(open.file.sync_all().map_err(Error::from)?)
            }
            _ => Ok(()),
        }
    }

    async fn sync_data(&mut self, handle: Handle) -> FsResult<()> {
        self.sync(handle).await
    }

    async fn get_flags(&mut self, handle: Handle) -> FsResult<DescriptorFlags> {
        Ok(match self.node(&handle)? {
            Node::Folder(_) => DescriptorFlags::READ | DescriptorFlags::MUTATE_DIRECTORY,
            Node::File(file) if file.change.is_none() => DescriptorFlags::READ,
            Node::File(file) if file.readable => DescriptorFlags::READ | DescriptorFlags::WRITE,
            Node::File(_) => DescriptorFlags::WRITE,
        })
    }

    async fn get_type(&mut self, handle: Handle) -> FsResult<DescriptorType> {
        Ok(match self.node(&handle)? {
            Node::Folder(_) => DescriptorType::Directory,
            Node::File(_) => DescriptorType::RegularFile,
        })
    }

    async fn stat(&mut self, handle: Handle) -> FsResult<DescriptorStat> {
        self.metadata(&handle).await.map(describe)
    }

    async fn stat_at(
        &mut self,
        folder: Handle,
        flags: PathFlags,
        path: String,
    ) -> FsResult<DescriptorStat> {
        self.metadata_at(&folder, flags, &path).await.map(describe)
    }

    async fn metadata_hash(&mut self, handle: Handle) -> FsResult<MetadataHashValue> {
        self.metadata(&handle).await.map(identity)
    }

    async fn metadata_hash_at(
        &mut self,
        folder: Handle,
        flags: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        self.metadata_at(&folder, flags, &path).await.map(identity)
    }

    async fn is_same_object(&mut self, first: Handle, second: Handle) -> wasmtime::Result<bool> {
        Ok(match (self.node(&first)?, self.node(&second)?) {
            (Node::Folder(first), Node::Folder(second)) => first == second,
            (Node::File(first), Node::File(second)) => {
                let (first, second) =
                    (Metadata::from_file(&first.file)?, Metadata::from_file(&second.file)?);
                (first.dev(), first.ino()) == (second.dev(), second.ino())
            }
            _ => false,
        })
    }

    async fn set_times(
        &mut self,
        handle: Handle,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        match self.node(&handle)?.clone() {
            Node::Folder(_) => {
                self.set_times_at(handle, PathFlags::empty(), ".".into(), accessed, modified).await
            }
            Node::File(open) if open.change.is_none() => Ok(self.files.set_times(
                open.path.clone(),
                false,
                [time(accessed)?, time(modified)?],
            )?),
            Node::File(open) => {
                let times =
                    time(accessed)?.into_iter().fold(FileTimes::new(), FileTimes::set_accessed);
                Ok(open
                    .file
                    .set_times(time(modified)?.into_iter().fold(times, FileTimes::set_modified))?)
            }
        }
    }

    async fn set_times_at(
        &mut self,
        folder: Handle,
        flags: PathFlags,
        path: String,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        let path = self.path(&folder, &path).await?;
        Ok(self.files.set_times(path, follows(flags), [time(accessed)?, time(modified)?])?)
    }

    async fn read_directory(&mut self, folder: Handle) -> FsResult<Resource<DirectoryEntryStream>> {
        let path = self.path(&folder, ".").await?;
        Ok(retype(&self.table.push(self.files.list(path)?)?))
    }

    async fn readlink_at(&mut self, folder: Handle, path: String) -> FsResult<String> {
        let path = self.path(&folder, &path).await?;
        Ok(self.files.read_link(path)?)
    }

    async fn create_directory_at(&mut self, folder: Handle, path: String) -> FsResult<()> {
        let path = self.path(&folder, &path).await?;
        Ok(self.files.create_folder(path)?)
    }

    async fn remove_directory_at(&mut self, folder: Handle, path: String) -> FsResult<()> {
        let path = self.path(&folder, &path).await?;
        Ok(self.files.remove_folder(path)?)
    }

    async fn unlink_file_at(&mut self, folder: Handle, path: String) -> FsResult<()> {
        let path = self.path(&folder, &path).await?;
        Ok(self.files.remove_file(path)?)
    }

    async fn rename_at(
        &mut self,
        folder: Handle,
        from: String,
        to_folder: Handle,
        to: String,
    ) -> FsResult<()> {
        let (from, to) = (self.path(&folder, &from).await?, self.path(&to_folder, &to).await?);
        Ok(self.files.rename(from, to)?)
    }

    async fn link_at(
        &mut self,
        folder: Handle,
        _flags: PathFlags,
        from: String,
        to_folder: Handle,
        to: String,
    ) -> FsResult<()> {
        let (from, to) = (self.path(&folder, &from).await?, self.path(&to_folder, &to).await?);
        Ok(self.files.hard_link(from, to)?)
    }

    async fn symlink_at(&mut self, folder: Handle, _target: String, path: String) -> FsResult<()> {
        let path = self.path(&folder, &path).await?;
        Err(self.files.refuse(Access::Write, &path, Reason::SymbolicLink).into())
    }
}

impl types::HostDirectoryEntryStream for WasiFiles<'_> {
    async fn read_directory_entry(
        &mut self,
        listing: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        let entry = self.files.next_entry(self.table.get_mut(&retype::<_, Listing>(&listing))?)?;
        Ok(entry.map(|(name, kind)| DirectoryEntry { name, type_: descriptor_type(kind) }))
    }

    fn drop(&mut self, listing: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        self.table.delete(retype::<_, Listing>(&listing))?;
        Ok(())
    }
}

fn descriptor_type(kind: FileType) -> DescriptorType {
    match kind {
        _ if kind.is_file() => DescriptorType::RegularFile,
        _ if kind.is_dir() => DescriptorType::Directory,
        _ if kind.is_symlink() => DescriptorType::SymbolicLink,
        _ => DescriptorType::Unknown,
    }
}

/// With no metadata, a folder of which nothing is told.
fn describe(metadata: Option<Metadata>) -> DescriptorStat {
    let metadata = metadata.as_ref();
    let timestamp = |seconds: fn(&Metadata) -> i64, nanoseconds: fn(&Metadata) -> i64| {
        metadata.and_then(|data| {
            Some(Datetime {
                seconds: seconds(data).try_into().ok()?,
                nanoseconds: nanoseconds(data) as u32,
            })
        })
    };
    DescriptorStat {
        type_: metadata.map_or(DescriptorType::Directory, |data| descriptor_type(data.file_type())),
        link_count: metadata.map_or(1, Metadata::nlink),
        size: metadata.map_or(0, Metadata::len),
        data_access_timestamp: timestamp(Metadata::atime, Metadata::atime_nsec),
        data_modification_timestamp: timestamp(Metadata::mtime, Metadata::mtime_nsec),
        status_change_timestamp: timestamp(Metadata::ctime, Metadata::ctime_nsec),
    }
}

fn identity(metadata: Option<Metadata>) -> MetadataHashValue {
    let (lower, upper) = metadata.map_or((0, 0), |data| (data.ino(), data.dev()));
    MetadataHashValue { lower, upper }
}

fn time(requested: NewTimestamp) -> FsResult<Option<SystemTime>> {
    Ok(match requested {
        NewTimestamp::NoChange => None,
        NewTimestamp::Now => Some(SystemTime::now()),
        NewTimestamp::Timestamp(Datetime { seconds, nanoseconds }) => {
            let since_epoch =
                Duration::from_secs(seconds).checked_add(Duration::from_nanos(nanoseconds.into()));
            Some(
                since_epoch
                    .and_then(|since| SystemTime::UNIX_EPOCH.checked_add(since))
                    .ok_or(ErrorCode::Overflow)?,
            )
        }
    })
}
