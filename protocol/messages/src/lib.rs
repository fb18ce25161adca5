//! The protobuf messages that tusk sends and receives, apart from `tusk-protocol` so that they are rarely rebuilt.
//!
//! Under `hadoop`, names, numbers and types are Hadoop's, less the optional fields that tusk has no use for. The
//! interop suite checks them against the descriptors in Hadoop's jars.

#![allow(clippy::all, reason = "generated code")]

pub use hadoop::{common, hdfs, mapreduce, yarn};

/// A request message, which knows its method and what comes back.
pub trait Call: prost::Message + Default + 'static {
    const METHOD: &'static str;
    type Reply: prost::Message + Default + 'static;
}

/// All of `proto/`, as an encoded `FileDescriptorSet`.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.pb"));

mod hadoop {
    pub mod common {
        include!(concat!(env!("OUT_DIR"), "/hadoop.common.rs"));
    }
    pub mod hdfs {
        include!(concat!(env!("OUT_DIR"), "/hadoop.hdfs.rs"));
    }
    pub mod mapreduce {
        include!(concat!(env!("OUT_DIR"), "/hadoop.mapreduce.rs"));
    }
    pub mod yarn {
        include!(concat!(env!("OUT_DIR"), "/hadoop.yarn.rs"));
    }
}

pub mod tusk {
    include!(concat!(env!("OUT_DIR"), "/tusk.rs"));
}
