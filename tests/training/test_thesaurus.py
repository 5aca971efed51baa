from blankverse_training.thesaurus import WordNet, thesaurus

FILES = {
    "data.adj": """  1 The licence.
01 00 a 01 genuine 0 002 ! 03 a 0101 & 02 a 0000 | not fake
02 00 s 01 real 0 001 & 01 a 0000 | actual
03 00 a 01 counterfeit 0 002 ! 01 a 0101 & 04 a 0000 | not genuine
04 00 s 02 fake 0 phony 0 001 & 03 a 0000 | fraudulent""",
    "index.adj": "genuine a 1 0 1 0 01\nreal a 1 0 1 0 02\ncounterfeit a 1 0 1 0 03\n"
    "fake a 1 0 1 0 04\nphony a 1 0 1 0 04",
    "data.verb": "05 00 v 02 break 0 shatter 0 000 | to smash",
    "index.verb": "break v 1 0 1 0 05\nshatter v 1 0 1 0 05",
    "verb.exc": "broke break",
}


def test_synonyms_share_an_inflection_and_opposites_and_forms_are_barred(tmp_path):
    for kind in ("noun", "verb", "adj", "adv"):
        for name in (f"data.{kind}", f"index.{kind}", f"{kind}.exc"):
            (tmp_path / name).write_text(FILES.get(name, ""))
    keys = "fake phony counterfeit genuine real break broke shatter shattered the".split()
    table = thesaurus(WordNet(tmp_path), keys)
    assert table["fake"] == {"phony": 1, "counterfeit": 0.8, "genuine": 0, "real": 0}
    assert table["broke"] == {"shattered": 1, "break": 0}
    assert "the" not in table
