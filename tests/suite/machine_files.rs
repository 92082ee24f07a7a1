//! String machines in the files of other tools.

use crate::support::Folder;

#[test]
fn string_maps_from_spreadsheets() {
    let folder = Folder::new();
    let clean = [
        "a b\tx\t0.5\nc\t\n",
        "\"a b\"\t\"x\"\t\"0.5\"\t\n\"c\"\t\"\"\n",
        "My map\t\t\n\t\t\nInput\tOUTPUT\tweight\na b\tx\t0.5\nc\t\t\n",
    ];
    for text in clean {
        assert_eq!(
            folder.write("m.tsv", text).run(&["eval", "paths(load(\"m.tsv\"))"]),
            "[\"c\" : \"\" @ 1, \"a b\" : \"x\" @ 0.5]\n",
            "{text}"
        );
    }
    folder.write("m.tsv", "My map\na\tx\n").fails(&["info", "m.tsv"], 1, "m.tsv:1: `My map` may be a title");
    folder.write("m.tsv", "a;x\nb;y\n").fails(&["info", "m.tsv"], 1, "m.tsv:1: every line has a `;`");
}
