use std::cell::RefCell;
use std::io::{self, BufRead, Read};

use flate2::bufread::ZlibDecoder;
use flate2::{Compress, Compression, FlushCompress, Status};

/// Reads zlib streams that follow one another. The library's reader stops after the first, in silence.
pub struct Streams<R>(Option<ZlibDecoder<R>>);

impl<R: BufRead> Streams<R> {
    pub fn new(input: R) -> Self {
        Self(Some(ZlibDecoder::new(input)))
    }
}

impl<R: BufRead> Read for Streams<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(stream) = &mut self.0 {
            let count = stream.read(out)?;
            if count > 0 || out.is_empty() || stream.get_mut().fill_buf()?.is_empty() {
                return Ok(count);
            }
            self.0 = self.0.take().map(|ended| ZlibDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}

/// Appends `data` as one stream. A SequenceFile may make one for each record, so the compressor's tables are kept.
pub fn compress(data: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    thread_local!(static KEPT: RefCell<Compress> = Compress::new(Compression::default(), true).into());
    KEPT.with_borrow_mut(|compressor| {
        compressor.reset();
        loop {
            out.reserve(data.len() / 2 + 64);
            let rest = &data[compressor.total_in() as usize..];
            if compressor.compress_vec(rest, out, FlushCompress::Finish)? == Status::StreamEnd {
                return Ok(());
            }
        }
    })
}
