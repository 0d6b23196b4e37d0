import math

import pytest
from satisfice.providers.logprobs import choice_probabilities


def token(text, chance=1.0, rivals=()):
    top = [{"token": t, "logprob": math.log(p)} for t, p in {text: chance, **dict(rivals)}.items()]
    return {"token": text, "logprob": math.log(chance), "top_logprobs": top}


def chances(choices, chosen, *tokens, opening='{"action": "'):
    return choice_probabilities([token(opening), *tokens], "action", choices, chosen)


def test_a_label_may_span_tokens():
    first = token("app", 0.6, {"reject": 0.3, "approve": 0.1})
    found = chances(["approve", "reject"], "approve", first, token('rove"}'))
    assert found == pytest.approx({"approve": 0.7, "reject": 0.3})


def test_labels_that_begin_alike_are_told_apart_where_they_part():
    tokens = token("get", 0.8, {"stop": 0.2}), token('"}', 0.75, {"_all": 0.25})
    found = chances(["get", "get_all", "stop"], "get", *tokens)
    assert found == pytest.approx({"get": 0.6, "get_all": 0.2, "stop": 0.2})


def test_a_token_may_hold_the_opening_quote():
    first = token(' "yes', 0.7, {' "no': 0.3})
    found = chances(["yes", "no"], "yes", first, token('"}'), opening='{"action":')
    assert found == pytest.approx({"yes": 0.7, "no": 0.3})


def test_little_mass_on_the_labels_is_not_certainty():
    assert chances(["yes", "no"], "yes", token('yes"', 0.027, {"The": 0.9})) is None


def test_a_rival_that_could_begin_two_labels_is_credited_to_neither():
    first = token('stop"', 0.5, {"get": 0.5})
    assert chances(["get_a", "get_b", "stop"], "stop", first) is None


@pytest.mark.parametrize("junk", [None, 7, {"token": 'yes"', "logprob": 0}, token('yes"', 7)])
def test_unusable_logprobs_give_no_probabilities(junk):
    assert chances(["yes", "no"], "yes", junk) is None
