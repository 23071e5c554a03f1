"""Builders of Scout-AI chats and jobs."""

import json


def meta(pt, ct, **more):
    fields = {"pt": pt, "ct": ct, "tt": pt + ct} | more
    return "meta: " + " ".join(f"{key}={value}" for key, value in fields.items())


def turn(asked, answered, pt=100, ct=10, **more):
    return f"user:\n\n{asked}\n\n{meta(pt, ct, **more)}\n\nassistant:\n\n{answered}"


def tool(name, args, content="ok", id="c1", **more):
    call = json.dumps({"name": name, "arguments": args, "id": id})
    output = json.dumps({"name": name, "content": content, "id": id} | more)
    return f"function_call: {call}\n\nfunction_call_output: {output}"


def projection(job, answered="Done."):
    return f"meta: job={job}\n\nassistant:\n\n{answered}"


def chat(path, *parts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n" + "\n\n".join(parts) + "\n")
    return path


def job(home, name, *log, needs=(), store=".scout", log_name="log/agent.chat"):
    """Write a finished job. Its dependencies are named as they were in some other home."""
    path = home / store / "var/jobs" / name
    chat(path, projection(name))
    chat(path.with_name(path.name + ".files") / log_name, *log)
    needed = [f"/home/user/.scout/var/jobs/{other}" for other in needs]
    info = {"status": "done", "type": "chat", "dependencies": needed}
    path.with_name(path.name + ".info").write_text(json.dumps(info))
    return path


def diamond(home):
    """Write a chat whose job needs two jobs that both need a fourth. It has 1,040 tokens in all."""
    job(home, "Shop/stock/a.chat", turn("Count", "Nine.", 400, inference_id="a"))
    for name, pt in (("b", 300), ("c", 200)):
        asked = turn(f"Price {name}", "Two.", pt, inference_id=name)
        job(home, f"Shop/price/{name}.chat", asked, needs=["Shop/stock/a.chat"])
    needs = ["Shop/price/b.chat", "Shop/price/c.chat"]
    job(home, "Shop/plan/d.chat", turn("Plan", "Done.", 100, inference_id="d"), needs=needs)
    return chat(home / "chats/main.chat", "user:\n\nPlan the week", projection("Shop/plan/d.chat"))
