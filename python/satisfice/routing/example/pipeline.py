"""A toy help desk that sends each message to a team. It needs no key; its costs are made up.

The cheap route looks for one telling word. Where it finds none or several, the message goes to
the strong route, which stands in for a large model. Put your own calls in their place.
"""

from satisfice.routing import Decision

WORDS = {
    "billing": ["invoice", "charged", "refund", "card"],
    "delivery": ["parcel", "courier", "arrive", "address"],
    "account": ["password", "log in", "username", "profile"],
}
PHRASES = {
    "billing": ["twice", "money", "statement", "vat"],
    "delivery": ["doorstep", "neighbour", "never came", "box"],
    "account": ["locked", "someone else", "my data"],
}


def teams_matching(message: str, clues: dict[str, list[str]]) -> list[str]:
    return [team for team, signs in clues.items() if any(sign in message.lower() for sign in signs)]


def pipeline(message: str, force_route: str | None = None) -> Decision:
    """`force_route` is optional. Taking it lets `--counterfactual` try the other route."""
    teams = teams_matching(message, WORDS)
    doubt = 1.0 if not teams else 1 - 1 / len(teams)
    route = force_route or ("strong" if doubt >= 0.5 else "cheap")
    if route == "strong":
        teams = teams_matching(message, PHRASES) or teams
    cost = 0.012 if route == "strong" else 0.0002
    return Decision(teams[0] if teams else "account", route=route, cost_usd=cost, score=doubt)
