//! Both sides of all that precedes the first call: the opening, the SASL exchange if any, and the context.

use std::io;
use std::net::SocketAddr;

use bytes::{Bytes, BytesMut};
use prost::Message;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use super::Identity;
use super::digest::{self, Exchange};
use super::frame::{self, AUTH_NONE, AUTH_SASL, CONTEXT_CALL, MAGIC, MAX_HANDSHAKE_BYTES, Reply, SASL_CALL, VERSION};
use super::router::{Auth, Protocol, Session};
use crate::net::malformed;
use crate::proto::common::rpc_sasl_proto::{SaslAuth, SaslState};
use crate::proto::common::{IpcConnectionContextProto, RpcRequestHeaderProto, RpcSaslProto, UserInformationProto};
use crate::token::{Token, same_secret};
use crate::{RemoteError, class};

const TOKEN: &str = "TOKEN";
const SIMPLE: &str = "SIMPLE";
const MAX_USER_BYTES: usize = 255;

/// A connection with its buffers.
pub struct Wire<T> {
    pub stream: T,
    pub input: BytesMut,
    pub output: BytesMut,
}

/// Why a connection or a call failed.
pub enum Failure {
    Io(io::Error),
    /// The server said so.
    Remote(RemoteError),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

fn sasl(state: SaslState, token: Option<String>, auths: Vec<SaslAuth>) -> Vec<u8> {
    let message = RpcSaslProto { version: None, state: state.into(), token: token.map(Bytes::from), auths };
    message.encode_length_delimited_to_vec()
}

fn unauthorized(message: &str) -> Failure {
    Failure::Remote(RemoteError::new(class::ACCESS_CONTROL, message))
}

impl<T: AsyncRead + AsyncWrite + Unpin> Wire<T> {
    pub fn new(stream: T) -> Self {
        Self { stream, input: BytesMut::new(), output: BytesMut::new() }
    }

    /// Sends what is queued, then waits for a frame.
    async fn exchange(&mut self) -> io::Result<Bytes> {
        self.stream.write_all_buf(&mut self.output).await?;
        frame::read(&mut self.stream, &mut self.input, MAX_HANDSHAKE_BYTES).await
    }

    /// The client's side. The context stays queued, to go out with the first call.
    pub async fn open(&mut self, protocol: &str, identity: &Identity, client_id: &Bytes) -> Result<(), Failure> {
        let auth = if matches!(identity, Identity::Token(_)) { AUTH_SASL } else { AUTH_NONE };
        self.output.extend(MAGIC.iter().chain(&[VERSION, 0, auth]));
        let user_info = match identity {
            Identity::User(name) => Some(UserInformationProto { effective_user: Some(name.clone()), real_user: None }),
            Identity::Proxy { user, real_user } => {
                Some(UserInformationProto { effective_user: Some(user.clone()), real_user: Some(real_user.clone()) })
            }
            // Apache takes the user from the token, and refuses a context that names another.
            Identity::Token(token) => self.present(token).await.map(|()| None)?,
        };
        let context = IpcConnectionContextProto { user_info, protocol: Some(protocol.to_owned()) };
        let header = frame::request_header(client_id, CONTEXT_CALL, -1);
        frame::put(&mut self.output, &header, &context.encode_length_delimited_to_vec());
        Ok(())
    }

    async fn present(&mut self, token: &Token) -> Result<(), Failure> {
        let offer = self.ask(sasl(SaslState::Negotiate, None, Vec::new())).await?;
        let mut auth = offer.auths.into_iter().find(|auth| auth.method == TOKEN);
        let challenge = auth.as_mut().and_then(|auth| auth.challenge.take());
        let exchange = challenge.and_then(|challenge| Exchange::answering(&challenge, token));
        let exchange = exchange.ok_or_else(|| malformed("the server takes no tokens on this port"))?;
        let response = Some(exchange.response(&token.password));
        let answer = self.ask(sasl(SaslState::Initiate, response, Vec::from_iter(auth))).await?;
        if !same_secret(answer.token(), exchange.confirmation(&token.password).as_bytes()) {
            return Err(malformed("the server does not know the token's password").into());
        }
        Ok(())
    }

    async fn ask(&mut self, message: Vec<u8>) -> Result<RpcSaslProto, Failure> {
        frame::put(&mut self.output, &frame::request_header(&Bytes::new(), SASL_CALL, -1), &message);
        let mut body = Reply::parse(self.exchange().await?)?.outcome.map_err(Failure::Remote)?;
        Ok(frame::next_message(&mut body)?)
    }

    /// The server's side.
    pub async fn accept(&mut self, protocols: &[Protocol], peer: SocketAddr) -> Result<Session, Failure> {
        let mut opening = [0; 7];
        self.stream.read_exact(&mut opening).await?;
        let bearer = match opening.strip_prefix(MAGIC) {
            Some([VERSION, _, AUTH_NONE]) => None,
            Some([VERSION, _, AUTH_SASL]) => self.negotiate(protocols).await?,
            _ => return Err(malformed(format!("this port speaks version {VERSION} of Hadoop RPC")).into()),
        };
        let (_, context) = self.expect::<IpcConnectionContextProto>(CONTEXT_CALL).await?;
        let named = protocols.iter().find(|protocol| protocol.name == context.protocol());
        let (turns, hung_up) = (named.map(|it| it.turns.clone()).unwrap_or_default(), CancellationToken::new());
        if let Some((identifier, protocols)) = bearer {
            let token_identifier = Some(identifier);
            return Ok(Session { user: "".into(), real_user: None, peer, token_identifier, protocols, turns, hung_up });
        }
        let UserInformationProto { effective_user, real_user } = context.user_info.unwrap_or_default();
        let is_name = |name: &String| (1..=MAX_USER_BYTES).contains(&name.len()) && !name.contains(char::is_control);
        let user = effective_user.filter(is_name).ok_or_else(|| unauthorized("The connection names no valid user"))?;
        let real_user = real_user.filter(|real_user| !real_user.is_empty() && *real_user != user);
        let simple = protocols.iter().filter(|protocol| matches!(protocol.auth, Auth::Simple));
        let protocols = simple.map(|protocol| protocol.name).collect();
        Ok(Session { user: user.into(), real_user, peer, token_identifier: None, protocols, turns, hung_up })
    }

    /// Returns a token's identifier and the protocols that it is good for, or `None` if the client chose `SIMPLE`.
    async fn negotiate(&mut self, protocols: &[Protocol]) -> Result<Option<(Vec<u8>, Vec<&'static str>)>, Failure> {
        let nonce = digest::new_nonce();
        let (header, _) = self.expect::<RpcSaslProto>(SASL_CALL).await?;
        frame::put_reply(&mut self.output, header, Ok(sasl(SaslState::Negotiate, None, offers(protocols, &nonce))));
        let (header, choice) = self.expect::<RpcSaslProto>(SASL_CALL).await?;
        match choice.auths.first().map(|auth| auth.method.as_str()) {
            Some(SIMPLE) => return Ok(None),
            Some(TOKEN) => {}
            _ => return Err(unauthorized("tusk supports SIMPLE and TOKEN authentication, not Kerberos")),
        }

        let refused =
            || Failure::Remote(RemoteError::new(class::INVALID_TOKEN, "The token or secret is not valid here"));
        let exchange = Exchange::checking(choice.token(), &nonce).ok_or_else(refused)?;
        let identifier = exchange.identifier().ok_or_else(refused)?;
        let proven = protocols.iter().filter_map(|protocol| {
            let Auth::Token(password_of) = &protocol.auth else { return None };
            let password = password_of(&identifier)?;
            exchange.is_right_response(choice.token(), &password).then_some((protocol.name, password))
        });
        let (names, passwords): (Vec<_>, Vec<_>) = proven.unzip();
        let confirmation = exchange.confirmation(passwords.first().ok_or_else(refused)?);
        frame::put_reply(&mut self.output, header, Ok(sasl(SaslState::Success, Some(confirmation), Vec::new())));
        Ok(Some((identifier, names)))
    }

    async fn expect<M: Message + Default>(&mut self, call_id: i32) -> io::Result<(RpcRequestHeaderProto, M)> {
        let mut frame = self.exchange().await?;
        let header: RpcRequestHeaderProto = frame::next_message(&mut frame)?;
        if header.call_id != call_id {
            return Err(malformed(format!("call {} came before the connection was set up", header.call_id)));
        }
        Ok((header, frame::next_message(&mut frame)?))
    }
}

fn offers(protocols: &[Protocol], nonce: &str) -> Vec<SaslAuth> {
    let takes_tokens = |protocol: &Protocol| matches!(protocol.auth, Auth::Token(_));
    let token = protocols.iter().any(takes_tokens).then(|| SaslAuth {
        method: TOKEN.into(),
        mechanism: "DIGEST-MD5".into(),
        protocol: Some(String::new()),
        server_id: Some(digest::REALM.into()),
        challenge: Some(digest::challenge(nonce).into()),
    });
    let simple =
        (!protocols.iter().all(takes_tokens)).then(|| SaslAuth { method: SIMPLE.into(), ..Default::default() });
    token.into_iter().chain(simple).collect()
}
