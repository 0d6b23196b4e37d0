"""An agent that decides invoices with the bare OpenAI SDK, under two prompts.

docs/agents.md has the same for pydantic-ai, the OpenAI Agents SDK and LangChain.
"""

RULES = (
    "If the bank account changed, use call_supplier. If the order differs, use count_stock. "
    "Then answer approve or reject, and nothing else."
)


def current_prompt(session):
    """Orders a credit report for every invoice, and never uses it."""
    return run_agent(session, f"First check bank_changed, order_match and credit_score. {RULES}")


def better_prompt(session):
    """The same, without the credit report."""
    return run_agent(session, f"First check bank_changed and order_match. {RULES}")


def run_agent(session, prompt):
    client = session.openai()
    tools = {tool.__name__: tool for tool in session.tools()}
    offered = [
        {"type": "function", "function": {"name": name, "description": tool.__doc__}}
        for name, tool in tools.items()
    ]
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": session.request}]
    while True:  # limits.max_agent_steps ends a loop that the model does not.
        reply = client.chat.completions.create(
            model=session.model, messages=messages, tools=offered
        )
        message = reply.choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message.to_dict())
        for call in message.tool_calls:
            found = tools[call.function.name]()
            messages.append({"role": "tool", "tool_call_id": call.id, "content": found})
