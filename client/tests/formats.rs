//! Compressed files and SequenceFiles. The interop suite checks them against Java's.

use std::io::{self, Cursor, Read};
use std::ops::Range;

use tusk_client::codec::Codec;
use tusk_client::sequence::{Compression, Header, Reader, Writer};

type Records = Vec<(Vec<u8>, Vec<u8>)>;

fn text(len: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    std::iter::repeat_with(|| b"ab \n"[random.usize(..4)]).take(len).collect()
}

fn packed(codec: Codec, data: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    codec.compress(data, &mut out).unwrap();
    out
}

fn unpacked(codec: Codec, packed: &[u8]) -> io::Result<Vec<u8>> {
    let mut out = Vec::new();
    codec.reader(packed)?.read_to_end(&mut out).map(|_| out)
}

#[test]
fn streams_that_follow_one_another_read_as_one() {
    let parts = [text(200_000), Vec::new(), text(9)];
    for codec in Codec::ALL {
        let file: Vec<u8> = parts.iter().flat_map(|part| packed(codec, part)).collect();
        assert!(unpacked(codec, &file).unwrap() == parts.concat(), "{codec:?}");
        assert_eq!(unpacked(codec, b"").unwrap(), b"");
        assert!(codec.decompress(&file, 200_008, &mut Vec::new()).is_err());
    }
}

#[test]
fn a_stream_that_is_cut_short_is_never_taken_for_a_short_one() {
    for codec in Codec::ALL {
        let file = packed(codec, &text(100));
        for len in 1..file.len() {
            assert!(unpacked(codec, &file[..len]).is_err(), "{codec:?}, {len} of {} bytes", file.len());
        }
    }
}

#[test]
fn a_codec_is_known_by_its_suffix_its_class_and_its_short_name() {
    for codec in Codec::ALL {
        assert_eq!(Codec::of_file(&format!("part-0{}", codec.suffix())), Some(codec));
        assert_eq!([codec.class_name().parse(), format!("{codec:?}").parse()], [Ok(codec), Ok(codec)]);
    }
    assert!("com.hadoop.compression.lzo.LzoCodec".parse::<Codec>().unwrap_err().contains("LzoCodec is not one of"));
}

fn sequence_file(compression: Compression, count: usize, value_len: usize) -> (Vec<u8>, Records) {
    let records = Vec::from_iter((0..count).map(|n| (n.to_string().into_bytes(), vec![n as u8; n % 3 * value_len])));
    let mut writer = Writer::new(Vec::new(), &Header::new("K", "V", compression));
    records.iter().for_each(|(key, value)| writer.append(key, value).unwrap());
    (writer.finish().unwrap(), records)
}

fn read_split(file: &[u8], range: Range<u64>) -> io::Result<Records> {
    let (mut reader, mut records) = (Reader::split(Cursor::new(file), range)?, Vec::new());
    while let Some((key, value)) = reader.next_record()? {
        records.push((key.to_vec(), value.to_vec()));
    }
    Ok(records)
}

#[test]
fn records_come_back_under_every_compression() {
    for compression in Codec::ALL.into_iter().flat_map(|codec| [Compression::Record(codec), Compression::Block(codec)])
    {
        let (file, records) = sequence_file(compression, 4, 50);
        assert_eq!(read_split(&file, 0..u64::MAX).unwrap(), records, "{compression:?}");
        assert_eq!(Reader::new(&file[..]).unwrap().header().compression, compression);
    }
}

#[test]
fn each_record_is_in_exactly_one_split() {
    for compression in [Compression::None, Compression::Block(Codec::Lz4)] {
        let (file, records) = sequence_file(compression, 220, 10_000);
        let header_len = Reader::new(&file[..]).unwrap().position() as usize;
        let marks = Vec::from_iter(memchr::memmem::find_iter(&file, &file[header_len - 16..header_len]));
        assert!(marks.len() > 3);
        let near = |mark: usize| [mark - 5, mark - 4, mark - 3, mark + 15, mark + 16, mark + 17].map(|at| at as u64);
        let mut cuts = Vec::from_iter(marks.into_iter().flat_map(near).chain([0, 1, file.len() as u64]));
        cuts.sort();
        for step in 1..8 {
            let cuts = Vec::from_iter(cuts.iter().copied().step_by(step).chain([file.len() as u64]));
            let found: Records = cuts.windows(2).flat_map(|cut| read_split(&file, cut[0]..cut[1]).unwrap()).collect();
            assert!(found == records, "{compression:?}, every {step}");
        }
    }
}

#[test]
fn damage_is_an_error_and_never_a_panic() {
    for compression in [Compression::None, Compression::Record(Codec::Snappy), Compression::Block(Codec::Lz4)] {
        let (file, _) = sequence_file(compression, 5, 10);
        assert!(read_split(&file[..file.len() - 1], 0..u64::MAX).is_err());
        for (at, byte) in (0..file.len()).flat_map(|at| [(at, 0), (at, 0x7f), (at, 0x88), (at, 0xff)]) {
            let mut damaged = file.clone();
            damaged[at] = byte;
            assert!(read_split(&damaged, 0..u64::MAX).map_or(0, |records| records.len()) <= 5);
        }
    }
}
