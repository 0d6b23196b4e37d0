"""Compare the built-in strategies and one of your own, then re-score under a dearer mistake."""

from satisfice import Experiment, evaluate, register_strategy


@register_strategy
def cheapest_first(session):
    """Check in order of price, and stop once the label is not the fallback."""
    for source in sorted(session.sources, key=lambda name: session.cfg.sources[name].cost):
        session.fetch(source)
        decision = session.classify()
        if decision.action != session.domain.fallback:
            break
    return decision


experiment = Experiment(
    domain="returns", strategies=["selective", "fetch_all", "cheapest_first"], cases=5000
)
result = experiment.run()
print(result.report().to_text())

print("\nIf a wrong approval cost 80, not 20:")
print(evaluate(result, overrides={"loss": {"approve": 80}}).headline)

print("\nOne case, step by step:")
for step in experiment.run_case(0, "selective").steps:
    print(f"  {step.kind:<9}{step.action:<16}{step.summary}")
