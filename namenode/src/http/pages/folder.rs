//! A folder, a page at a time. A page starts after a name, so it costs the same wherever it is.

use maud::html;
use tusk_client::{Error, FileStatus};
use tusk_daemon::pages::text::{size, time};
use tusk_daemon::pages::{Params, Table};
use tusk_daemon::webhdfs::USER;
use tusk_protocol::proto::hdfs::{GetFileInfoRequestProto, GetListingRequestProto};

use super::browser::{Browser, View, mode};

const AFTER: &str = "after";

pub async fn view(browser: &Browser) -> Result<View, Error> {
    let Browser { fs, path, params, .. } = browser;
    let (hdfs, src, after) = (fs.hdfs(path)?, path.src()?, params.get(AFTER).unwrap_or_default());
    let request =
        GetListingRequestProto { src: src.clone(), start_after: after.to_owned().into(), need_location: false };
    let listing = hdfs.call(&request).await?.dir_list.ok_or_else(|| Error::not_found(path))?;
    let total = hdfs.call(&GetFileInfoRequestProto { src }).await?.fs.map_or(0, |it| it.children_num() as usize);
    let left = listing.partial_listing.len() + listing.remaining_entries as usize;
    let entries = listing.partial_listing.into_iter().take(Params::ROWS);
    let entries =
        Vec::from_iter(entries.map(|it| FileStatus::from_proto(path.join(&String::from_utf8_lossy(&it.path)), it)));

    let first = total.saturating_sub(left);
    let next = entries.last().filter(|_| entries.len() < left).map(|last| params.with(AFTER, last.path.name()));
    let links = [("First", (first > 0).then(|| params.with(AFTER, ""))), ("Next", next)];
    let name = |entry: &FileStatus| {
        let title = [entry.path.name(), if entry.is_dir { "/" } else { "" }].concat();
        html! { span.name.folder[entry.is_dir] { (browser.link(&entry.path, &title)) } }
    };
    let table = Table::new(&entries, if total == 0 { "This folder is empty." } else { "No name comes after that." })
        .column("Name", name)
        .number("Size", |entry| html! { @if !entry.is_dir { (size(entry.len)) } })
        .number("Replicas", |entry| html! { @if !entry.is_dir { (entry.replication) } })
        .minor()
        .column("Owner", |entry| html! { (entry.owner) span.muted { ":" (entry.group) } })
        .minor()
        .column("Permissions", mode)
        .minor()
        .number("Modified", |entry| time(entry.modified_ms))
        .minor();
    let content = html! {
        p #upload-status role="status" hidden {}
        section.card {
            @if entries.len() < total {
                form.row {
                    label.muted for=(AFTER) { "Names after" }
                    input id=(AFTER) name=(AFTER) value=(after);
                    input type="hidden" name=(USER) value=(fs.user());
                }
            }
            (table)
            (Params::pager(first..first + entries.len(), total, &links))
        }
    };
    let action = html! {
        label.button.main { "Upload" input #upload type="file" multiple data-folder=(Browser::address(path)); }
    };
    Ok(View { action, content })
}
