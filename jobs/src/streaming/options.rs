//! Streaming's command line.

use super::{JOB, keys};

pub const HELP: &str = "\
Usage: tusk streaming -input IN... -output OUT -mapper COMMAND [OPTION]...

Options:
  -mapper COMMAND      Reads lines, and prints a key, a tab and a value on each line
  -combiner COMMAND    Runs over each map's sorted output
  -reducer COMMAND     Reads those lines sorted by key; `aggregate` is built in, and NONE means no reduce tasks
  -numReduceTasks N    The number of reduce tasks, 1 by default
  -files LIST          Gives every task these files, each as PATH or PATH#NAME, between commas
  -archives LIST       The same for archives, which are unpacked
  -cmdenv NAME=VALUE   Sets a variable for the commands
  -partitioner CLASS   KeyFieldBasedPartitioner, with -D mapreduce.partition.keypartitioner.options=-k1,1
  -inputformat CLASS   TextInputFormat, KeyValueTextInputFormat, NLineInputFormat or SequenceFileAsTextInputFormat
  -outputformat CLASS  TextOutputFormat or SequenceFileOutputFormat
  -lazyOutput          Leaves out empty part files
  -D KEY=VALUE, -conf FILE, -fs URI, -jt ADDRESS  As for every job";

/// The same command line as a [`Program`](tusk_mapred::Program) takes it.
pub fn translate(words: Vec<String>) -> Result<Vec<String>, String> {
    // These are how YARN starts the job's master and workers.
    if words.first().is_some_and(|word| word == "--master" || word == "--worker") {
        return Ok(words);
    }
    let mut options = Options::default();
    let mut words = words.into_iter().peekable();
    while let Some(option) = words.next() {
        match &*option {
            "-verbose" => {}
            "-lazyOutput" => options.set(&keys::LAZY_OUTPUT, "true"),
            "-io" | "-inputreader" | "-mapdebug" | "-reducedebug" | "-background" | "-libjars" => {
                return Err(format!("{option} is not supported"));
            }
            _ if option.starts_with("-D") && option != "-D" => options.generic.push(option),
            _ if option.starts_with('-') => {
                options.take(&option, words.next().ok_or_else(|| format!("{option} needs a value"))?)?;
                // These often take what a shell has made of a glob.
                while let Some(more) =
                    words.next_if(|word| matches!(&*option, "-input" | "-file") && !word.starts_with('-'))
                {
                    options.take(&option, more)?;
                }
            }
            _ => return Err(format!("`{option}` belongs to no option; a command with arguments needs quotes")),
        }
    }
    let Options { generic, settings, inputs, output, has_mapper } = options;
    match output {
        Some(output) if has_mapper && !inputs.is_empty() => {
            Ok([vec![JOB.to_owned()], generic, settings, vec!["--".to_owned()], inputs, vec![output]].concat())
        }
        _ => Err("-input, -output and -mapper are needed".to_owned()),
    }
}

#[derive(Default)]
struct Options {
    generic: Vec<String>,
    /// These come last, so that an option wins over a `-D`.
    settings: Vec<String>,
    inputs: Vec<String>,
    output: Option<String>,
    has_mapper: bool,
}

impl Options {
    fn take(&mut self, option: &str, value: String) -> Result<(), String> {
        match option {
            "-input" => self.inputs.push(value),
            "-output" if self.output.is_some() => return Err("-output is given twice".to_owned()),
            "-output" => self.output = Some(value),
            "-mapper" => {
                self.has_mapper = true;
                self.set(&keys::MAPPER, &value);
            }
            "-combiner" => self.set(&keys::COMBINER, &value),
            "-reducer" if value == "NONE" => self.set(&keys::REDUCES, "0"),
            "-reducer" => self.set(&keys::REDUCER, &value),
            "-numReduceTasks" => self.set(&keys::REDUCES, &value),
            "-partitioner" => self.set(&keys::PARTITIONER, &value),
            "-inputformat" => self.set(&keys::INPUT_FORMAT, &value),
            "-outputformat" => self.set(&keys::OUTPUT_FORMAT, &value),
            "-cmdenv" => {
                let (name, value) = value.split_once('=').ok_or("-cmdenv needs NAME=VALUE")?;
                self.set(format!("{}{name}", keys::ENVIRONMENT.name), value);
            }
            "-D" | "-conf" | "-fs" | "-jt" | "-files" | "-archives" => self.generic.extend([option.to_owned(), value]),
            "-jobconf" => self.generic.extend(["-D".to_owned(), value]),
            "-file" | "-cacheFile" => self.generic.extend(["-files".to_owned(), value]),
            "-cacheArchive" => self.generic.extend(["-archives".to_owned(), value]),
            _ => return Err(format!("there is no option `{option}`")),
        }
        Ok(())
    }

    fn set(&mut self, key: impl AsRef<str>, value: &str) {
        self.settings.push(format!("-D{}={value}", key.as_ref()));
    }
}
