//! What YARN's REST APIs share: their parameters, their answers and their errors.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

pub type Parameters = HashMap<String, String>;
pub type Answer = Result<Json, Refusal>;

pub struct Json(pub Value);

pub enum Refusal {
    BadRequest(String),
    Forbidden(String),
    NotFound(String),
    Failed(String),
}

/// An empty parameter counts as none.
pub fn text<'a>(parameters: &'a Parameters, name: &str) -> Option<&'a str> {
    parameters.get(name).map(String::as_str).filter(|value| !value.is_empty())
}

/// The parameter `limit`.
pub fn limit(parameters: &Parameters) -> Result<usize, Refusal> {
    match number(parameters, "limit", u64::MAX)? {
        0 => Err(Refusal::BadRequest("limit must be greater than 0".into())),
        limit => Ok(limit as usize),
    }
}

/// The parameters `nameBegin` and `nameEnd`.
pub fn range(parameters: &Parameters, name: &str) -> Result<RangeInclusive<u64>, Refusal> {
    match (number(parameters, &format!("{name}Begin"), 0)?, number(parameters, &format!("{name}End"), u64::MAX)?) {
        (begin, end) if begin > end => Err(Refusal::BadRequest(format!("{name}End must be greater than {name}Begin"))),
        (begin, end) => Ok(begin..=end),
    }
}

fn number(parameters: &Parameters, name: &str, default: u64) -> Result<u64, Refusal> {
    let number = text(parameters, name).map_or(Ok(default), str::parse);
    number.map_err(|_| Refusal::BadRequest(format!("{name} must be a whole number")))
}

impl IntoResponse for Json {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, "application/json; charset=utf-8")], self.0.to_string()).into_response()
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, exception, message) = match self {
            Self::BadRequest(message) => (StatusCode::BAD_REQUEST, "BadRequestException", message),
            Self::Forbidden(message) => (StatusCode::FORBIDDEN, "ForbiddenException", message),
            Self::NotFound(message) => (StatusCode::NOT_FOUND, "NotFoundException", message),
            Self::Failed(message) => (StatusCode::INTERNAL_SERVER_ERROR, "WebAppException", message),
        };
        let class = format!("org.apache.hadoop.yarn.webapp.{exception}");
        let error = json!({"RemoteException": {"exception": exception, "message": message, "javaClassName": class}});
        (status, Json(error)).into_response()
    }
}
