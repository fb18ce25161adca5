//! Permission bits as Hadoop writes them, in listings and in errors.

/// `rwxr-xr-t`.
pub fn symbolic_mode(mode: u16) -> String {
    let mut letters = *b"rwxrwxrwx";
    (0..9).filter(|index| mode & 0o400 >> index == 0).for_each(|index| letters[index] = b'-');
    if mode & 0o1000 != 0 {
        letters[8] = if mode & 1 == 1 { b't' } else { b'T' };
    }
    letters.into_iter().map(char::from).collect()
}
