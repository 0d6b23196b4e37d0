"""An agent on the bare SDK. It is a file of its own, so that workers can load it."""

import asyncio

from satisfice import CallRecord


def agent(session):
    client, tools = session.openai(), {tool.__name__: tool for tool in session.tools()}
    offered = [{"type": "function", "function": {"name": name}} for name in tools]
    messages = [{"role": "user", "content": session.request}]
    while True:
        reply = client.chat.completions.create(
            model=session.model, messages=messages, tools=offered
        )
        if not (calls := reply.choices[0].message.tool_calls):
            return reply.choices[0].message.content
        messages += [{"role": "tool", "content": tools[call.function.name]()} for call in calls]


async def awaited(session):
    return await asyncio.to_thread(agent, session)


def own_client(session):
    with open("calls.txt", "a") as calls:  # noqa: PTH123
        calls.write("x")
    session.record_call(CallRecord(cost_usd=0.01))
    return "approve"
