use std::fmt;
use std::marker::PhantomData;

/// The name of a setting, with its type and its default. Declare keys with [`keys!`](crate::keys!).
pub struct Key<T> {
    pub name: &'static str,
    /// Written as a user would write it, variables included.
    pub default: Option<&'static str>,
    value: PhantomData<fn() -> T>,
}

impl<T> Key<T> {
    pub const fn new(name: &'static str, default: Option<&'static str>) -> Self {
        Self { name, default, value: PhantomData }
    }
}

impl<T> AsRef<str> for Key<T> {
    fn as_ref(&self) -> &str {
        self.name
    }
}

impl<T> fmt::Display for Key<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// Declares [`Key`]s, and lists each as [`Declared`](crate::Declared), with its comment as its description.
///
/// ```
/// tusk_config::keys! {
///     /// How many times to greet.
///     pub GREETINGS: u32 = "hello.greetings", default "1";
///     /// Whom to greet.
///     pub NAME: String = "hello.name";
/// }
/// ```
#[macro_export]
macro_rules! keys {
    ($($(#[doc = $doc:literal])* $vis:vis $key:ident: $type:ty = $name:literal $(, default $default:literal)?;)*) => {$(
        $(#[doc = $doc])*
        $vis static $key: $crate::Key<$type> = $crate::Key::new($name, $crate::keys!(@default $($default)?));
        $crate::inventory::submit!($crate::Declared {
            name: $name,
            default: $crate::keys!(@default $($default)?),
            description: concat!($($doc),*),
            check: |config| config.get_opt(&$key).map(drop),
        });
    )*};
    (@default) => { None };
    (@default $default:literal) => { Some($default) };
}
