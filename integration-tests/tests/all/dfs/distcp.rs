//! `tusk distcp`.

use tusk_client::{ChecksumMode, CreateOptions};

use crate::harness::{Apache, Cluster, Outcome, Site, noise};

fn counts(outcome: Outcome) -> String {
    let counts = outcome.stderr.lines().filter(|line| line.starts_with("Files ") || line.starts_with("Paths "));
    let counts = Vec::from_iter(counts).join(", ");
    outcome.ok();
    counts
}

/// All that `-p` keeps, and the content, of everything in a tree.
fn describe(site: &Site, top: &str) -> String {
    let stat = "-stat -R %n,%F,%b,%o,%r,%u,%g,%a,%Y";
    let commands = [stat, "-getfacl -R", "-getfattr -R -d"].map(|command| format!("dfs {command} {top}"));
    let printed = commands.into_iter().chain([format!("dfs -checksum {top}/big {top}/sub/*")]);
    printed.map(|line| site.tusk(&line).ok()).collect()
}

/// A tree goes from one cluster to the other, is changed there, and comes back.
fn there_and_back(home: &Site, away: &Site) {
    home.write_local("big", noise(1, 2_500_000));
    home.write_local("small", "small");
    for line in [
        "-mkdir -p /tree/sub /tree/hollow",
        "-D dfs.blocksize=1m -put big /tree",
        "-D dfs.checksum.type=CRC32 -put small /tree/sub",
        "-touchz /tree/sub/empty",
        "-chown -R alice:staff /tree/sub",
        "-chmod 1750 /tree/hollow",
        "-setfacl -m user:bob:r--,default:user:bob:r-x /tree/sub",
        "-setfattr -n user.origin -v home /tree/big",
    ] {
        home.tusk(&format!("dfs {line}")).ok();
    }
    let there = away.path("/tree");
    assert_eq!(counts(home.tusk(&format!("distcp -prbugpcaxt /tree {there}"))), "Files Copied=3, Files Skipped=0");
    assert_eq!(describe(away, "/tree"), describe(home, "/tree"));

    away.fs().write(&there.join("sub/small"), b"SMALL").unwrap();
    away.fs().write(&there.join("sub/new"), b"new").unwrap();
    away.tusk("dfs -rm -skipTrash /tree/sub/empty").ok();
    away.tusk("dfs -setfacl -b /tree/sub/new").ok();
    let back = home.tusk(&format!("distcp -update -delete -prbugpcaxt {there} /tree"));
    assert_eq!(counts(back), "Files Copied=2, Files Skipped=1, Paths Deleted=1");
    assert_eq!(home.tusk("dfs -cat /tree/sub/* .Trash/Current/tree/sub/empty").ok(), "newSMALL");
    assert_eq!(describe(home, "/tree"), describe(away, "/tree"));
}

#[test]
fn a_tree_goes_to_another_cluster_and_back() {
    there_and_back(&Cluster::up(""), &Cluster::up(""));
}

#[test]
#[ignore = "needs Java and Maven"]
fn a_tree_goes_to_apache_and_back() {
    there_and_back(&Cluster::up(""), &Apache::up("--only namenode,datanode"));
}

#[test]
fn sources_land_where_hadoop_puts_them() {
    let cluster = Cluster::up("");
    for file in ["/s/a/1", "/s/b/2"] {
        cluster.fs().write(&cluster.path(file), b"x").unwrap();
    }
    let as_windows_saves_it = "\u{feff}/s/a/1\r\n\r\n/s/b\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    cluster.fs().write(&cluster.path("/list"), &Vec::from_iter(as_windows_saves_it)).unwrap();
    for (target_exists, sources, expected) in [
        (false, "/s/a", "/o/1"),
        (true, "/s/a", "/o/a/1"),
        (false, "/s/*", "/o/a/1 /o/b/2"),
        (true, "-update /s/a /s/b", "/o/1 /o/2"),
        (false, "/s/a /s/b -overwrite", "/o/1 /o/2"),
        (true, "-update /s/a/1", "/o/1"),
        (false, "-f /list", "/o/1 /o/b/2"),
    ] {
        cluster.tusk("dfs -rm -r -f -skipTrash /o").ok();
        if target_exists {
            cluster.tusk("dfs -mkdir /o").ok();
        }
        cluster.tusk(&format!("distcp {sources} /o")).ok();
        assert_eq!(cluster.tusk("dfs -find /o -name [12]").ok().trim().replace('\n', " "), expected, "{sources}");
    }
}

#[test]
fn a_file_that_exists_is_replaced_only_as_the_flags_say() {
    let cluster = Cluster::up("");
    let (fs, content) = (cluster.fs(), noise(1, 1_100_000));
    fs.write(&cluster.path("/s/d/same"), &content).unwrap();
    fs.write(&cluster.path("/s/d/other"), b"new").unwrap();
    for (flags, source, copied) in
        [("", "/s/d", 0), ("-update -skipcrccheck", "/s", 0), ("-update", "/s", 1), ("-overwrite", "/s", 2)]
    {
        // In other blocks, so that only the checksum that ignores blocks finds it equal.
        let options = CreateOptions { overwrite: true, block_size: Some(1 << 20), ..Default::default() };
        let mut same = fs.create(&cluster.path("/o/d/same"), &options).unwrap();
        std::io::Write::write_all(&mut same, &content).and_then(|()| Ok(same.close()?)).unwrap();
        fs.write(&cluster.path("/o/d/other"), b"old").unwrap();
        let expected = format!("Files Copied={copied}, Files Skipped={}", 2 - copied);
        assert_eq!(counts(cluster.tusk(&format!("distcp {flags} {source} /o"))), expected, "{flags}");
    }
    let crc = |path| fs.checksum(&cluster.path(path), ChecksumMode::CompositeCrc).unwrap();
    assert_eq!(crc("/o/d/other"), crc("/s/d/other"));

    cluster.write_local("d/same", &content);
    cluster.write_local("d/other", "odd");
    let from_local = cluster.tusk(&format!("distcp -update file:{}/d /o/d", cluster.dir().display()));
    assert_eq!(counts(from_local), "Files Copied=1, Files Skipped=1");
}

#[test]
fn a_mistake_deletes_nothing() {
    let cluster = Cluster::up("");
    for file in ["/s/clash/1", "/o/clash", "/o/precious"] {
        cluster.fs().write(&cluster.path(file), b"x").unwrap();
    }
    let alias = cluster.path("/s").to_string().replace("localhost", "127.0.0.1");
    assert_ne!(alias, cluster.path("/s").to_string());
    for (words, message) in [
        (format!("-update -delete /s/clash {alias}").as_str(), "the target holds the source"),
        (format!("/s {alias}/clash").as_str(), "is a subdirectory of itself"),
        ("-update -delete /s /missing /o", "`/missing': No such file or directory"),
        ("-update -delete /s /o", "`/o/clash': Is not a directory"),
        ("-update -delete /s/clash /s", "the target holds the source"),
        ("-delete /s /o", "-delete needs -update or -overwrite"),
        ("-atomic /s /o", "Illegal option -atomic"),
    ] {
        cluster.tusk(&format!("distcp {words}")).fails_with(message);
    }
    assert_eq!(cluster.tusk("dfs -cat /s/clash/1 /o/*").ok(), "xxx");
}
