import pytest

from helpers.study.book.contents import PAPERS
from helpers.study.claims import Claim, all_claims, judge
from helpers.study.job import Finding


def verdict(evidence, published="0.5", holds=None, simulated=None, cases=10, **finding):
    claim = Claim(
        paper="p", where="w", statement="s", untested="u", published=published, holds=holds, simulated=simulated
    )
    return judge(claim, Finding(cases=cases, figure="f", **finding), evidence)


@pytest.mark.parametrize(
    ("printed", "ours", "expected"),
    [
        ("14.1", 14.139, "rounds"),
        ("4.8", 4.874, "truncated"),
        ("3e-7", 3.8e-7, "truncated"),
        ("-22.9", -22.94, "rounds"),
        ("4.8", 4.74, "is not"),
        ("0.70", 0.74, "is not"),
        ("3e-7", 3e-6, "is not"),
        ("3e-30", 0.5, "is not"),
    ],
)
def test_the_papers_own_data_must_give_the_printed_digits(printed, ours, expected):
    found, reason = verdict("published", printed, ours=ours)
    assert expected in reason
    assert found == ("differs" if expected == "is not" else "reproduced")


@pytest.mark.parametrize(
    ("evidence", "yes", "no"),
    [
        ("published", "reproduced", "differs"),
        ("independent", "replicated", "not replicated"),
        ("own", "replicated", "not replicated"),
    ],
)
def test_a_rule_decides_on_real_data(evidence, yes, no):
    rule = {"published": "< 1", "holds": "p < 0.05 and high < published", "ours": 0.5, "p": 0.01}
    assert [verdict(evidence, high=high, **rule)[0] for high in (0.9, 1.1)] == [yes, no]


def test_a_simulation_only_checks_the_method():
    assert [verdict("simulated", simulated="error <= 0.1", ours=ours, truth=2)[0] for ours in (2.1, 1.7)] == [
        "method checked",
        "method failed",
    ]
    assert verdict("simulated", holds="ours > 0", ours=0.5) is None


def test_a_users_cohort_can_be_too_small_or_beside_the_point():
    assert verdict("own", holds="ours > 0", ours=1, cases=4)[0] == "too few cases"
    assert verdict("own", holds="ours > 0", ours=1, not_applicable="batch") == ("not applicable", "batch")


def test_every_paper_has_claims_and_every_rule_has_the_number_it_needs():
    claims = all_claims().values()
    assert {claim.paper for claim in claims} == set(PAPERS)
    assert all(claim.value is not None for claim in claims if "published" in f"{claim.holds} {claim.simulated}")
