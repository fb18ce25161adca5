//! What the NameNode's and the DataNode's halves of WebHDFS share: reading a request, and answering with an error.

use std::str::FromStr;

use axum::body::Body;
use axum::extract::{Query, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, Router};
use http_body_util::BodyExt;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use tusk_protocol::{DfsPath, RemoteError, class};

pub const PREFIX: &str = "/webhdfs/v1";
/// The parameter that names the caller, and who that is without it.
pub const USER: &str = "user.name";
pub const ANONYMOUS: &str = "dr.who";

pub type Result<T> = std::result::Result<T, RemoteError>;

/// `METHOD /webhdfs/v1/PATH?op=OP&...`
pub struct Call {
    pub head: Parts,
    pub path: DfsPath,
    /// In upper case.
    pub op: String,
    /// With their names in lower case, and without the empty ones.
    pub params: Vec<(String, String)>,
}

pub fn routes<S: Clone + Send + Sync + 'static>(handler: MethodRouter<S>) -> Router<S> {
    let paths = ["", "/", "/{*path}"].map(|rest| format!("{PREFIX}{rest}"));
    paths.iter().fold(Router::new(), |router, path| router.route(path, handler.clone()))
}

/// Has `answer` deal with a request, and turns its error into Hadoop's JSON.
pub async fn serve(request: Request, answer: impl AsyncFnOnce(Call, &mut Body) -> Result<Response>) -> Response {
    let (head, mut body) = request.into_parts();
    let sends_unasked = !head.headers.contains_key(header::EXPECT);
    let answered = async { answer(Call::parse(head)?, &mut body).await }.await;
    // A client that is still sending would see a broken connection instead of the answer.
    while sends_unasked && matches!(body.frame().await, Some(Ok(_))) {}
    answered.unwrap_or_else(failure)
}

pub fn json(value: Value) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], value.to_string()).into_response()
}

pub fn invalid(name: &str, problem: impl std::fmt::Display) -> RemoteError {
    RemoteError::new(class::BAD_VALUE, format!("Invalid value for webhdfs parameter \"{name}\": {problem}"))
}

fn failure(error: RemoteError) -> Response {
    let status = match &*error.class {
        class::FILE_NOT_FOUND => StatusCode::NOT_FOUND,
        class::BAD_VALUE | class::ILLEGAL_ARGUMENT | class::INVALID_PATH | class::UNSUPPORTED => {
            StatusCode::BAD_REQUEST
        }
        _ => StatusCode::FORBIDDEN,
    };
    let exception = json!({ "exception": error.short_class(), "javaClassName": error.class, "message": error.message });
    (status, json(json!({ "RemoteException": exception }))).into_response()
}

impl Call {
    fn parse(head: Parts) -> Result<Self> {
        let path = percent_decode_str(&head.uri.path()[PREFIX.len()..]).decode_utf8();
        let path = path.map_err(|_| invalid("path", "it is not UTF-8"))?;
        let path = DfsPath::parse(if path.is_empty() { "/" } else { &path });
        let path = path.map_err(|error| RemoteError::new(class::INVALID_PATH, error))?;
        let Query(mut params) =
            Query::<Vec<(String, String)>>::try_from_uri(&head.uri).map_err(|it| invalid("op", it))?;
        params.retain(|(_, value)| !value.is_empty());
        params.iter_mut().for_each(|(name, _)| name.make_ascii_lowercase());
        let mut call = Self { head, path, op: String::new(), params };
        call.op = call.required::<String>("op")?.to_ascii_uppercase();
        Ok(call)
    }

    pub fn user(&self) -> &str {
        self.text(USER).unwrap_or(ANONYMOUS)
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.params.iter().filter(move |(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    pub fn get<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.parsed(name, |text| text.parse().ok())
    }

    pub fn required<T: FromStr>(&self, name: &str) -> Result<T> {
        self.get(name)?.ok_or_else(|| invalid(name, "it is missing"))
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.parsed(name, |text| text.to_ascii_lowercase().parse().ok())
    }

    /// Permission bits, in octal.
    pub fn mode(&self, name: &str) -> Result<Option<u16>> {
        self.parsed(name, |text| u16::from_str_radix(text, 8).ok().filter(|&bits| bits <= 0o1777))
    }

    /// Whether each of the `known` words is in a list of them. Any other word is an error.
    pub fn choices<const N: usize>(&self, name: &str, known: [&str; N]) -> Result<[bool; N]> {
        let mut chosen = [false; N];
        for word in self.text(name).unwrap_or_default().split_terminator(',').map(str::trim) {
            let index = known.iter().position(|known| known.eq_ignore_ascii_case(word));
            chosen[index.ok_or_else(|| invalid(name, format!("{word} is not one of {}", known.join(", "))))?] = true;
        }
        Ok(chosen)
    }

    pub fn parsed<T>(&self, name: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        self.text(name)
            .map(|text| parse(text).ok_or_else(|| invalid(name, format!("cannot read \"{text}\""))))
            .transpose()
    }

    /// The error for an operation that does not exist, or not with this method.
    pub fn unknown(&self) -> RemoteError {
        invalid("op", format!("{} is not a valid {} operation.", self.op, self.head.method))
    }
}
