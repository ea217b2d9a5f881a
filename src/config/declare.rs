//! The macro that turns the list in `settings.rs` into everything that a setting needs.

/// What is known about a setting, whatever its value.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Declaration {
    /// The name of its field in `Layer`.
    pub field: &'static str,
    /// What applies when nothing sets it. A list has no default.
    pub default: Option<&'static str>,
    /// Whether a repository's file is refused for setting it.
    pub user_only: bool,
}

impl Declaration {
    /// Its key in a file, which is also its flag without the dashes.
    pub(crate) fn key(&self) -> String {
        self.field.replace('_', "-")
    }

    pub(crate) fn variable(&self) -> String {
        variable_for(self.field)
    }
}

pub(crate) fn variable_for(field: &str) -> String {
    format!("PI_REVIEW_{}", field.to_uppercase())
}

/// A field of `Layer`: an optional value, or a list.
pub(crate) trait Mergeable {
    fn is_unset(&self) -> bool;

    /// Combines this with the same field of a weaker layer.
    #[must_use]
    fn over(self, below: Self) -> Self;
}

impl<T> Mergeable for Option<T> {
    fn is_unset(&self) -> bool {
        self.is_none()
    }

    fn over(self, below: Self) -> Self {
        self.or(below)
    }
}

impl<T> Mergeable for Vec<T> {
    fn is_unset(&self) -> bool {
        self.is_empty()
    }

    fn over(mut self, below: Self) -> Self {
        self.extend(below);
        self
    }
}

/// Defines `Layer`, `Settings` and `DECLARATIONS` from one list. `settings.rs` explains an entry.
macro_rules! declare_settings {
    ($(
        $(#[$flag:meta])*
        $field:ident: $written:ty {
            help: $help:literal,
            $(default: $default:literal,)?
            $(variable: $parse:path,)?
            $(user_only: $user_only:literal,)?
            $(setting: $(#[$doc:meta])* $name:ident: $resolved:ty = $resolve:expr,)?
        }
    )*) => {
        /// The settings as one source gives them: the flags, the variables or a file.
        ///
        /// Layers are also stored in a clone, which several versions of this program may share.
        /// So an unknown key is ignored here, and `file.rs` refuses it in a user's file.
        #[derive(Debug, Clone, Default, PartialEq)]
        #[derive(clap::Args, serde::Serialize, serde::Deserialize)]
        #[serde(default, rename_all = "kebab-case")]
        #[command(next_help_heading = "Settings", about = None, long_about = None)]
        pub(crate) struct Layer {
            $(
                #[arg(long, ignore_case = true)]
                #[arg(help = concat!($help $(, " [default: ", $default, "]")?))]
                $(#[$flag])*
                #[serde(skip_serializing_if = "Mergeable::is_unset")]
                pub $field: $written,
            )*

            /// Short for --format json
            #[arg(long, conflicts_with = "format")]
            #[serde(skip)]
            pub json: bool,
        }

        /// The values that apply, once every layer and the defaults are taken into account.
        #[derive(Debug, Clone)]
        pub(crate) struct Settings {
            $($($(#[$doc])* pub $name: $resolved,)?)*
            /// The `exclude` and `include` patterns of every layer.
            pub globs: Globs,
            /// What these values came from, strongest first.
            pub sources: Vec<Source>,
        }

        pub(crate) const DECLARATIONS: &[Declaration] = &[$(
            Declaration {
                field: stringify!($field),
                default: first!($(Some($default),)? None),
                user_only: first!($($user_only,)? false),
            },
        )*];

        impl Layer {
            pub(super) fn from_variables() -> Result<Self> {
                let mut layer = Self::default();
                $($(layer.$field = $parse(&variable_for(stringify!($field)))?;)?)*
                Ok(layer)
            }

            pub(super) fn merge_fields(self, below: Self) -> Self {
                Self {
                    $($field: self.$field.over(below.$field),)*
                    json: false,
                }
            }
        }

        impl Settings {
            /// Adds up the layers, which come strongest first.
            pub(crate) fn resolve(sources: Vec<Source>) -> Result<Self> {
                #[allow(unused_variables, reason = "`Globs` reads its patterns layer by layer")]
                let Layer { $($field,)* .. } = Layer::merge(&sources);
                Ok(Self {
                    $($($name: $resolve,)?)*
                    globs: Globs::new(&sources)?,
                    sources,
                })
            }
        }
    };
}

/// The first of its arguments, which gives an optional part of an entry a fallback.
macro_rules! first {
    ($first:expr $(, $rest:expr)*) => {
        $first
    };
}

pub(super) use {declare_settings, first};
