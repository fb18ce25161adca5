//! The first step of a read or a write, which sends the client on to a DataNode.

use axum::response::{IntoResponse, Redirect, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use tusk_config::{HostPort, keys};
use tusk_daemon::used_host;
use tusk_daemon::webhdfs::{self, Result};
use tusk_protocol::{RemoteError, class};

use super::Exchange;
use crate::blocks::{Duty, Node, NodeId};
use crate::namespace::{Access, StoredBlock, Tree, User};
use crate::refusal::Refusal;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

impl Exchange {
    pub(super) async fn redirect(&self) -> Result<Response> {
        let location =
            format!("http://{}{}?{}", self.choose_node().await?, self.call.head.uri.path(), self.next_query());
        Ok(match self.call.flag("noredirect")? {
            Some(true) => webhdfs::json(json!({ "Location": location })),
            _ => Redirect::temporary(&location).into_response(),
        })
    }

    /// A proxy user has been judged here, so the DataNode is told only whom to act as.
    fn next_query(&self) -> String {
        let own = [("op", self.call.op.as_str()), ("user.name", self.caller.user())];
        let given = self.call.params.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let passed_on = given.filter(|(name, _)| !["op", "user.name", "doas", "noredirect"].contains(name));
        let escape = |text| utf8_percent_encode(text, ESCAPED);
        let pairs = own.into_iter().chain(passed_on).map(|(name, value)| format!("{}={}", escape(name), escape(value)));
        Vec::from_iter(pairs).join("&")
    }

    /// The nearest node that holds the block concerned, or else the nearest of all.
    async fn choose_node(&self) -> Result<HostPort> {
        let (core, peer) = (&self.core, self.caller.peer().ip());
        let (user, site) = (core.user(&self.caller).await?, core.reader(&self.caller).await);
        core.await_start(|state| state.blocks.nodes().iter().any(Node::is_responsive)).await;
        let own_hosts =
            [&keys::NAMENODE_HTTP_ADDRESS, &keys::NAMENODE_RPC_ADDRESS].map(|key| core.config.get(key).ok());
        let is_here = |node: &Node| own_hosts.iter().flatten().any(|own| own.host == node.contact.host_name);
        let is_usable = |node: &Node| {
            let is_in_reach = peer.is_loopback() || !node.contact.transfer_address.ip().is_loopback() || is_here(node);
            node.is_responsive() && is_in_reach && !self.excludes(node)
        };

        let state = core.shared.read();
        let (nodes, block) = (state.blocks.nodes(), self.block(state.namespace.tree(), &user)?);
        let mut choices: Vec<NodeId> = block.map(|block| state.blocks.locations(block).0).unwrap_or_default();
        choices.retain(|&id| is_usable(&nodes[id]));
        if choices.is_empty() {
            choices.extend(
                nodes.iter().filter(|node| node.duty == Duty::InService && is_usable(node)).map(|node| node.id),
            );
        }
        nodes.sort_for(&site, &mut choices);
        let problem = "Failed to find a datanode that is live, in the client's reach and not excluded.";
        let node = &nodes[*choices.first().ok_or_else(|| RemoteError::new(class::IO, problem))?];
        // Behind NAT or in a container, only the client knows by what name it reaches this machine.
        let host = used_host(&self.call.head.headers)
            .filter(|_| is_here(node))
            .unwrap_or_else(|| node.contact.host_name.clone());
        Ok(HostPort { host, port: node.contact.http_port })
    }

    /// The block that the operation starts in.
    fn block<'t>(&self, tree: &'t Tree, user: &User) -> Result<Option<StoredBlock<'t>>> {
        let path = &self.call.path;
        match self.call.op.as_str() {
            "CREATE" => return Ok(None),
            "APPEND" => {
                return Ok(tree.find(user, path)?.ok_or_else(|| Refusal::FileNotFound(path.clone()))?.last_block());
            }
            _ => {}
        }
        let file = tree.get_file(user, path)?;
        user.check(file, Access::READ)?;
        let (offset, len) = (self.call.get::<u64>("offset")?.unwrap_or(0), file.len_bytes());
        // An open file may be longer than is known here.
        if len > 0 && offset >= len && file.lease().is_none() {
            let problem = format!("Offset={offset} out of the range [0, {len}); OPEN, path={path}");
            return Err(RemoteError::new(class::IO, problem));
        }
        Ok(file.blocks_up_to(offset.saturating_add(1)).last())
    }

    fn excludes(&self, node: &Node) -> bool {
        let (contact, mut excluded) =
            (&node.contact, self.call.text("excludedatanodes").unwrap_or_default().split(','));
        excluded.any(|name| {
            let (host, port) = name.rsplit_once(':').map_or((name, None), |(host, port)| (host, port.parse().ok()));
            let is_host = host == contact.host_name || host.parse() == Ok(contact.transfer_address.ip());
            is_host && port.is_none_or(|port| [contact.http_port, contact.transfer_address.port()].contains(&port))
        })
    }
}
