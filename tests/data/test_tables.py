"""CSV, TSV and E2E. All the data is synthetic."""

import csv
import gzip
import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_dcnlg as dcnlg
from keras_dcnlg import DataWarning, Example, InputError
from keras_dcnlg.config import Columns
from keras_dcnlg.values.cells import NO_SUBJECT

ROWS = [
    ["name", "code", "price", "text"],
    ["Café Osvik", "007", "1.10", 'Café Osvik, "the oven";\nit costs 1.10.'],
    ["The Kiln", "NA", "", "The Kiln has no code."],
]
EXPECTED = [
    Example([("Café Osvik", "code", "007"), ("Café Osvik", "price", "1.10")], [ROWS[1][3]]),
    Example([("The Kiln", "code", "NA")], [ROWS[2][3]]),
]
CHARACTERS = st.sampled_from(',;\t|"\n ') | st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")
CELLS = st.text(CHARACTERS, min_size=1, max_size=8).map(str.strip).filter(bool)


def table(rows=ROWS, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def call(content, name="a.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return dcnlg.read(tmp_path / name, **options)

    return call


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda text: text.encode("utf-8-sig"), id="BOM"),
        pytest.param(lambda text: text.encode("utf-16"), id="UTF-16"),
        pytest.param(lambda text: text.encode("cp1252"), id="Windows-1252"),
        pytest.param(lambda text: text.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(lambda text: text.replace("\n", "\r"), id="CR"),
        pytest.param(lambda text: gzip.compress(text.encode("utf-16")), id="gzip"),
        pytest.param(lambda text: f"sep={text[4]}\n{text}", id="sep line"),
        pytest.param(lambda text: f"Cafés, by price\n\n{text}", id="title"),
        pytest.param(
            lambda text: f"Cafés{text[4] * 3}\nExported{text[4]}today{text[4] * 2}\n{text}", id="padded title"
        ),
        pytest.param(lambda text: "\n" + text.replace("\nThe", f"\n\n{text[4] * 3}\nThe") + "\n\n", id="blank rows"),
        pytest.param(lambda text: text.replace("name", " NAME ").replace("price", "Price "), id="header case"),
        pytest.param(lambda text: text.replace("\nThe", f"\n{text.splitlines()[0]}\nThe"), id="repeated header"),
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a"])
def test_a_table_reads_the_same_however_it_was_saved(read, separator, save, name):
    assert read(save(table(separator=separator)), name) == EXPECTED


def test_row_labels_and_empty_columns_are_passed_over(read):
    assert read(table([[str(number or ""), *row, "", ""] for number, row in enumerate(ROWS)])) == EXPECTED


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ('name\tmotto\nKiln\t"Hot" glaze\n', '"Hot" glaze'),
        ('name\tmotto\nKiln\t"Hot glaze\n', '"Hot glaze'),
        ('name,motto\nKiln,"Hot" glaze\n', '"Hot" glaze'),
        ('name , motto\n"Kiln" , "Hot, ""wet"" glaze" \n', 'Hot, "wet" glaze'),
        ("name;motto\nKiln;hot, wet, red, dry\n", "hot, wet, red, dry"),
        (f"name,motto\nKiln,{'x' * 200_000}\n", "x" * 200_000),
    ],
    ids=range(6),
)
def test_loose_cells_keep_their_text(read, content, value):
    assert read(content, columns=Columns(subject="name")) == [Example([("Kiln", "motto", value)])]


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=4), st.sampled_from(",;\t"), st.booleans())
def test_tables_round_trip(tmp_path_factory, rows, separator, quote_all):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    path.write_bytes(table([("venue", "food", "said"), *rows], separator, quoting=quoting).encode())
    expected = [Example([(name, "food", food)], [text]) for name, food, text in rows]
    assert dcnlg.read(path, subject="venue", text="said") == expected


def test_a_guess_is_printed_once_for_a_folder(tmp_path, capsys):
    for name in ("a.csv", "b.csv", "~$a.csv"):
        (tmp_path / name).write_text(table(), encoding="utf-8")
    assert dcnlg.read(tmp_path) == EXPECTED * 2
    (note,) = capsys.readouterr().err.splitlines()
    assert "texts from 'text' and subjects from 'name'" in note
    dcnlg.read(tmp_path, text="text", subject="name")
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("content", "subject", "text"),
    [
        ("sku,item,kind,copy\nA1,Kiln,Summary,The Kiln is a very small oven.\n", "item", ("copy",)),
        ("form,venue,said\nMr,Kiln,Kiln is open on most days.\n", "venue", ("said",)),
        ("reference,Product Name,colour\nA-1,Kiln,red\n", "Product Name", ()),
        ("title,name,ref1,ref2,ref3\nChef,Osvik,Osvik cooks.,Osvik is a chef.,\n", "name", ("ref1", "ref2", "ref3")),
        ("name,food,summary\nKiln,Greek,\n", "name", ("summary",)),
        ("店,料理,紹介\n窯屋,和食,窯屋は駅の近くにある和食の店です。\n", "店", ("紹介",)),
    ],
)
def test_clear_columns_are_guessed(read, content, subject, text):
    columns = read(content)[0].columns
    assert (columns.subject, columns.text) == (subject, text)


def test_a_short_row_is_read_and_pointed_out(read, capsys):
    assert len(read("name,seats,beds\nKiln,4,4\nOsvik,9\n")) == 2
    assert re.search("line 3: .*shorter than the header", capsys.readouterr().err)


def test_a_table_of_triples_is_pointed_out(read, capsys):
    read("subject,predicate,object\nKiln,food,Greek\n")
    assert "as a record, not as one triple" in capsys.readouterr().err


def test_a_column_that_a_run_ignored_can_be_named_as_the_text(read):
    examples = read(table(), columns=Columns(subject="name", ignore=("Text",)), text="text")
    assert examples == EXPECTED
    assert examples[0].columns.ignore == ()


def test_ids_and_categories_label_a_row_and_stay_facts_unless_ignored(read):
    triples = [("Kiln", "category", "Cafe")]
    assert read("ID,name,Category\n07,Kiln,Cafe\n", ignore="id") == [Example(triples, id="07", category="Cafe")]


def test_remembered_columns_read_new_rows_without_a_guess(read, capsys):
    columns = read("venue,birthYear,url,said\nKiln,1931,x,Old.\n", subject="venue", text="said", ignore="url")[
        0
    ].columns
    assert columns == Columns(subject="venue", text=("said",), ignore=("url",), relations=("birthYear",))
    (example,) = read("Birth Year,VENUE,Summary\n2001,Osvik,It is by the bridge.\n", columns=columns)
    assert example == Example([("Osvik", "birthYear", "2001"), ("Osvik", "summary", "It is by the bridge.")])
    assert capsys.readouterr().err == ""


def test_a_table_needs_no_subject(read):
    (example,) = read("a,b\n1,2\n")
    assert (example.triples, example.columns.subject) == (((NO_SUBJECT, "a", "1"), (NO_SUBJECT, "b", "2")), None)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("name,summary,description\nKiln,It is open.,It is red.\n", {}, "'summary', 'description' all read like prose"),
        (table(), {"text": "txet"}, "no column 'txet'. The columns are 'name', 'code', 'price', 'text'"),
        (table(), {"text": "name", "subject": "name"}, "both --subject and --text"),
        (table(), {"columns": Columns(subject="venue")}, "no column 'venue'"),
        (table() + ",1,2,Nameless.\n", {}, "a.csv, line 5: the subject, 'name', is empty"),
        (table() + "Osvik,,,Bare.\n", {}, "line 5: no fact stands beside the subject"),
        (table() + "Osvik,1,2,Tea, cake.\n", {}, "line 5: cell 5, 'cake.', has no column name"),
        (table() + 'Osvik,1,2,"Open\nKelvik,1,2,Shut.\n', {}, 'line 5: a quote (") opens a cell'),
        ("name,food\n", {}, "holds no examples"),
        ("<!DOCTYPE html>\n<title>Sign in, please</title>\n<p>a, b\n", {}, "a.csv: is a web page"),
        ("\n<!-- saved -->\n<HTML><table><tr><td>a,b</td></tr>\n", {"format": "csv"}, "a.csv: is a web page"),
        ("name,food\nCafé,x\n".encode("cp1252"), {"encoding": "utf-8"}, "not text in utf-8. Name its encoding"),
        (table(), {"encoding": "klingon"}, "--encoding klingon: no such encoding"),
        ("name,a,b\nKiln,4,x\nname,c,b\nOven,y,z\n", {"skip_bad": True}, "line 3: seems to be the header"),
        ("name,seats\nKiln,4\n\nStaff\nwho,role\nIda,cook\n", {"skip_bad": True}, "line 5: seems to be the header"),
        ("name,re-sign,resign\nKiln,1,2\n", {}, "'re-sign', 'resign' differ, but count as one name"),
        ("a," * 200_000, {}, "over the limit of 20,000 columns"),
        (gzip.compress(table().encode(), mtime=0)[:-9], {}, "damaged gzip data"),
        (b"\xd0\xcf\x11\xe0", {}, "an old Excel file"),
        ('mr,ref\n"name[Kiln], food[Greek",Kiln.\n', {}, "line 2: 'name[Kiln], food[Greek' is not an MR"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)  # fmt: skip
def test_bad_tables_are_named_and_explained(read, content, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(content, **options)


def test_skipping_counts_bad_rows_and_shows_the_first_few(read):
    content = table(ROWS[:1]) + ",1,2,x\n" * 4 + 'Osvik,1,2,"Open\n' + table(ROWS[2:])
    with pytest.warns(DataWarning, match=r"(?s)skipped 5 bad rows, and read 1 .*line 2.*line 4[^\n]*\n  and 2 more"):
        assert read(content, skip_bad=True, text="text") == EXPECTED[1:]
    with pytest.raises(InputError, match="every row is bad"):
        read("name,food\n,Greek\n", skip_bad=True)


def test_convert_takes_repeated_and_comma_separated_names(cli, tmp_path):
    (tmp_path / "a.csv").write_text('venue,a,b,"c, d",e,said\nKiln,1,2,3,4,Open.\n')
    flags = ["--subject", "venue", "--text", "said", "--ignore", "a,b", "--ignore", '"c, d"']
    result = cli("convert", tmp_path / "a.csv", *flags)
    assert json.loads(result.stdout) == {"triples": [["Kiln", "e", "4"]], "references": ["Open."]}


def test_convert_prints_nothing_of_a_file_that_turns_bad(cli, tmp_path):
    (tmp_path / "a.csv").write_text("name,food\nKiln,Greek\n,Thai\n")
    result = cli("convert", tmp_path / "a.csv")
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)


def test_rows_with_one_mr_are_one_input_wherever_they_stand(read):
    kiln, osvik = "name[Kiln], eatType[pub, inn]", "customer rating[low], name[Osvik]"
    examples = read(table([("mr", "ref"), (kiln, "One."), (osvik, "Two."), (kiln, "Three.")]))
    assert examples == [
        Example([("Kiln", "eatType", "pub, inn")], ["One.", "Three."]),
        Example([("Osvik", "customer rating", "low")], ["Two."]),
    ]
    assert examples[0].columns == Columns(subject="name", text=("ref",), relations=("eatType", "customer rating"))


@pytest.mark.parametrize("row", ['"name[Kiln], food[Greek]"', "name[Kiln], food[Greek]"])
@pytest.mark.parametrize("title", ["", "Inputs\n"])
def test_mrs_need_no_references(read, title, row):
    assert read(f"{title}MR\n{row}\n") == [Example([("Kiln", "food", "Greek")])]


def test_slots_and_other_columns_can_be_ignored(read):
    content = 'mr,ref,fixed\n"name[Kiln], food[Greek], area[river]",Greek.,1\n'
    assert read(content, ignore=["area", "fixed"]) == [Example([("Kiln", "food", "Greek")], ["Greek."])]


def test_a_title_may_be_as_wide_as_the_header(read):
    content = 'Cafés, second batch\nmr,ref\n"name[Kiln], food[Greek]",Greek.\n'
    assert read(content) == [Example([("Kiln", "food", "Greek")], ["Greek."])]


SLOTS = CELLS.filter(lambda cell: not {"[", "]"} & set(cell))


@given(st.dictionaries(st.tuples(SLOTS, SLOTS), st.lists(CELLS, min_size=1, max_size=3), min_size=1, max_size=3))
def test_mrs_round_trip(tmp_path_factory, inputs):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    rows = [(f"name[{name}], food[{food}]", text) for (name, food), texts in inputs.items() for text in texts]
    path.write_bytes(table([("mr", "ref"), *rows]).encode())
    assert dcnlg.read(path) == [Example([(name, "food", food)], texts) for (name, food), texts in inputs.items()]


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("path", "inputs", "texts"),
    [
        ("e2e/trainset.csv", 4862, 42061),
        ("e2e/devset.csv", 547, 4672),
        ("e2e/testset_w_refs.csv", 630, 4693),
        ("e2e/testset.csv", 630, 0),
        ("wikibio/table/wikibio-mini.csv", 5222, 5222),
    ],
)
def test_tables_have_their_published_counts(corpora, path, inputs, texts):
    examples = dcnlg.read(corpora / path)
    assert (len(examples), sum(len(example.references) for example in examples)) == (inputs, texts)


@pytest.mark.parametrize(
    ("value", "encoding"),
    [
        ("£5", "cp1252"),
        ("Жареная рыба с луком", "cp1251"),
        ("東京タワーの和食", "cp932"),
        ("Žluté švestky", "cp1250"),
        ("é", "utf-16-le"),
    ],
)
def test_an_encoding_is_told_however_late_its_first_letter_comes(read, value, encoding):
    content = "name,food\n" + f"Kiln,{'a' * 9000}\n" * 30 + f"Oven,{value}\n"
    assert read(content.encode(encoding))[-1].triples[0].object == value
    assert read("name,food\nOven,ø\n".encode("cp865"), encoding="cp865")[0].triples[0].object == "ø"


@pytest.mark.parametrize(
    ("content", "facts"),
    [
        ("name,town,seats\nKiln,Alm,4\nSeats,Name,Town\n9,Oven,Kel\n", [("seats", "9"), ("town", "Kel")]),
        ("name,at -1,at 1,v1.2,v12\nKiln,a,b,c,d\n", [("at -1", "a"), ("at 1", "b"), ("v1.2", "c"), ("v12", "d")]),
        ("part,label,sort\nA,Name,Summary\nB,Size,Count\n", [("part", "B"), ("sort", "Count")]),
        ("name,price,\n,low,high\nKiln,4,9\n", [("price low", "4"), ("price high", "9")]),
        ("name,seats\nKiln,4\n\nOven,N/A\n", [("seats", "N/A")]),
    ],
)
def test_the_last_row_is_read_under_the_right_names(read, content, facts):
    assert [triple[1:] for triple in read(content)[-1].triples] == facts


@pytest.mark.parametrize(
    ("value", "encoding", "word"),
    [
        ("Łódź, Gdańsk, Świnoujście, Płock", "cp1250", "Łódź"),
        ("Kadıköy, Beşiktaş, Çanakkale, Muğla", "cp1254", "Kadıköy"),
        ("Crème brûlée à la française", "mac-roman", "Crème"),
        ("Größere Brötchen für Müller", "cp850", "Größere"),
    ],
)
def test_the_note_on_a_guessed_encoding_quotes_a_word_as_it_was_read(read, capsys, value, encoding, word):
    assert read(f'name,food\nKiln,"{value}"\n'.encode(encoding))[0].triples[0].object == value
    assert f"which gives '{word}'" in capsys.readouterr().err


@pytest.mark.parametrize("error", ["#REF!", "#DIV/0!", "#NAME?", "#WERT!", "Err:502"])
def test_an_error_that_a_spreadsheet_saved_is_a_bad_row_unless_its_column_is_ignored(read, error):
    content = f"name,food,margin\nKiln,Greek,{error}\n"
    with pytest.raises(InputError, match=re.escape(f"line 2: 'margin' shows the error {error}")):
        read(content)
    with pytest.raises(InputError, match=re.escape(f"record 1: 'margin' shows the error {error}")):
        dcnlg.read([{"name": "Kiln", "margin": error}])
    assert read(content, ignore="margin") == [Example([("Kiln", "food", "Greek")])]


def test_a_code_that_is_kept_as_a_formula_reads_as_its_text(read):
    (example,) = read('name,code,zip,tag,lookup\nKiln,="007","=""02134""",#1!,#N/A\n')
    assert [triple.object for triple in example.triples] == ["007", "02134", "#1!"]


@pytest.mark.parametrize(
    "rest", ["Wyn,Kel,free\n", "Wyn,Alm,free\n", "Wyn,Alm,free\nTern,Hull,30\n", "wyn,Kel,free\nTern,Hull,ask\n"]
)
def test_a_word_among_numbers_after_a_gap_is_data(read, rest):
    assert read(f"name,port,price\nKiln,Hull,10\nOs,Kel,20\n\n{rest}")[2].triples[1].object == "free"


@pytest.mark.parametrize("rest", ["town,land,people\nAlm,Norland,900\n", "Who,Role,Shift\nIda,Cook,Late\n"])
def test_another_table_after_a_gap_is_not(read, rest):
    with pytest.raises(InputError, match="line 5: seems to be the header of another table"):
        read(f"name,port,price\nKiln,Hull,10\nOs,Kel,20\n\n{rest}")


def test_more_ignored_columns_and_another_text_column_bring_nothing_back(read):
    columns = read("name,food,mail,said\nKiln,Greek,a@b.test,It is Greek.\n", text="said", ignore="mail")[0].columns
    content = "name,food,mail,said,review,better\nKiln,Greek,a@b.test,It is Greek.,x,All Greek.\n"
    (example,) = read(content, columns=columns, ignore="review", text="better")
    assert example == Example([("Kiln", "food", "Greek")], ["All Greek."])
    assert set(example.columns.ignore) == {"mail", "review", "said"}


def test_a_relation_can_be_ignored_in_triples_too(read):
    line = json.dumps({"triples": [["Kiln", "food", "Greek"], ["Kiln", "ownerMail", "a@b.test"]]})
    assert read(line, "a.jsonl", ignore="owner mail") == [Example([("Kiln", "food", "Greek")])]


@pytest.mark.parametrize(
    ("mr", "triples"),
    [
        (
            "suggest(name[Kiln (new)], food[a, b], area[])",
            [("Kiln (new)", "act", "suggest"), ("Kiln (new)", "food", "a, b"), ("Kiln (new)", "asked about", "area")],
        ),
        ("inform(name='Ida's, too';seats=4)", [("Ida's, too", "act", "inform"), ("Ida's, too", "seats", "4")]),
        ("?request(area)", [("_:row", "act", "?request"), ("_:row", "asked about", "area")]),
        ("goodbye()", [("_:row", "act", "goodbye")]),
        ("food[Thai]", [("_:row", "food", "Thai")]),
        ("name[Kiln]", [("Kiln", "name", "Kiln")]),
        (
            "?compare(name=Kiln;seats=4;name=Oven;seats=9)",
            [("Kiln", "act", "?compare"), ("Kiln", "seats", "4"), ("Oven", "seats", "9")],
        ),
        ("name[Kiln], name[Oven], food[Thai]", [("Kiln", "food", "Thai"), ("Kiln", "name", "Oven")]),
    ],
)
def test_dialogue_acts_and_mrs_with_no_name_or_nothing_else(read, mr, triples):
    assert read(table([("da", "text"), ("name[Oven], food[Greek]", "One."), (mr, "Two.")]))[1] == Example(
        triples, ["Two."]
    )
