"""Chats through model-generate, C and Python."""

import collections
import json
import shutil
import subprocess
import threading

import numpy as np
import pytest
import torch
import transformers
from generation_harness import SMOLLM2, greedy, once, tokenizer_of, write_small_chat
from harness import BUILD, ROOT, Program, ToolError, tool
from model_mlir import Chat, Error, generate


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return once(tmp_path_factory, "small-chat.mprog", write_small_chat)


@pytest.fixture(scope="module")
def model(small):
    return transformers.AutoModelForCausalLM.from_pretrained(small.with_suffix(""))


def say(*arguments, **options):
    return tool("model-generate", "--threads=1", *arguments, **options)


def test_three_turns_are_those_of_transformers(tmp_path):
    generate.main([SMOLLM2, "-o", str(tmp_path / "chat.mprog"), "--context=512"])
    model = transformers.AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype="float32")
    tokenizer = tokenizer_of(SMOLLM2)
    turns = ["My name is Ana.", "Write 你好 and an emoji 🙂", "What is my name?"]
    messages, answers = [{"role": "system", "content": "Be brief."}], []
    for turn in turns:
        messages.append({"role": "user", "content": turn})
        prompt = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=False
        )
        answers.append(tokenizer.decode(greedy(model, prompt, 20), skip_special_tokens=True))
        messages.append({"role": "assistant", "content": answers[-1]})

    flags = "--chat", "--system=Be brief.", "--max-new-tokens=20", "--temperature=0"
    typed = "\ufeff" + "\r\n\r\n".join(turns)
    assert say(tmp_path / "chat.mprog", *flags, input=typed) == "\n".join(answers) + "\n"
    chat, read = Chat(tmp_path / "chat.mprog", 1, system="Be brief."), 0
    for turn, expected in zip(turns, answers, strict=True):
        answer = chat.ask(turn, max_new_tokens=20)
        assert "".join(answer) == expected
        assert answer.statistics.reused_tokens >= read
        read = answer.statistics.prompt_tokens + answer.statistics.new_tokens - 1
    assert chat.messages == messages


def test_rewinding_saving_and_restoring(small, tmp_path):
    chat = Chat(small, 1, system="s")
    first, second = (chat.ask(text, max_new_tokens=6).text for text in ("one", "two"))
    whole = chat.messages
    chat.rewind()
    assert chat.messages == whole[:3]
    again = chat.ask("two", max_new_tokens=6)
    assert again.text == second
    assert again.statistics.reused_tokens == again.statistics.prompt_tokens - 1
    with pytest.raises(Error, match="3 turns, since the chat has 2"):
        chat.rewind(3)
    assert chat.messages == whole
    other = Chat(small, 1)
    other.messages = whole[:3]
    assert other.ask("two", max_new_tokens=6).text == second

    history = tmp_path / "é chat.json"
    flags = f"--history={history}", "--max-new-tokens=6"
    assert say(small, "one", "--system=s", *flags) == first + "\n"
    assert say(small, "-", *flags, input="two\n") == second + "\n"
    assert json.loads(history.read_text()) == whole
    history.write_text("notes")
    with pytest.raises(ToolError, match="é chat.json: not a saved chat"):
        say(small, "three", *flags)
    assert history.read_text() == "notes"


def test_cancelling_keeps_what_was_said(small):
    chat = Chat(small, 1)
    whole = chat.ask("one", max_new_tokens=30).text
    chat.rewind()
    answer = chat.ask("one")
    chat.cancel()
    assert (answer.text, answer.stop, chat.messages) == ("", "cancelled", [])
    answer = chat.ask("one")
    start = next(iter(answer))
    (canceller := threading.Thread(target=chat.cancel)).start()
    canceller.join()
    assert (answer.text, answer.stop) == (start, "cancelled") and whole.startswith(start)
    assert chat.messages[-1] == {"role": "assistant", "content": start}
    left = chat.ask("two")
    assert chat.ask("three", max_new_tokens=2).text and (left.text, left.stop) == ("", "cancelled")


def test_a_full_context(small):
    lines = "".join(f"turn {number}\n" for number in range(12))
    with pytest.raises(ToolError, match="the context is full: it holds 128 tokens"):
        say(small, "--chat", "--max-new-tokens=8", input=lines)
    with pytest.raises(ToolError, match="it holds 128 tokens, and this turn has 2"):
        say(small, "a " * 200, "--when-full=drop")

    chat, fresh = Chat(small, 1, system="s"), Chat(small, 1)
    for line in lines.splitlines():
        answer = chat.ask(line, max_new_tokens=8, when_full="drop")
        assert answer.text and answer.stop == "max_new_tokens"
    messages = chat.messages
    assert len(messages) == 25
    # What the model sees is the system prompt and the latest turns.
    answer = chat.ask("last", max_new_tokens=1, when_full="drop")
    last = {"role": "user", "content": "last"}
    tails = [fresh.encode([messages[0], *messages[start:], last]) for start in range(1, 25, 2)]
    (seen,) = [tail for tail in tails if len(tail) == answer.statistics.prompt_tokens]
    assert answer.text == fresh.complete(seen, max_new_tokens=1).text

    answer = fresh.complete([5] * 120)
    assert answer.text and (len(answer.tokens), answer.stop) == (9, "context_full")


@pytest.mark.parametrize(
    "options", [{"repetition_penalty": 0.3}, {"repetition_penalty": 0.1, "no_repeat_ngram_size": 2}]
)
def test_penalties_are_those_of_transformers(small, model, options):
    answer = Chat(small, 1).complete([7, 8, 9], max_new_tokens=24, **options)
    assert answer.text and answer.tokens == greedy(model, [7, 8, 9], 24, **options)
    assert answer.tokens != greedy(model, [7, 8, 9], 24)


@pytest.mark.parametrize(
    "options",
    [
        {"temperature": 0.7, "top_k": 6},
        {"temperature": 0.5, "top_k": 0, "top_p": 0.7},
        {"temperature": 1.5, "top_k": 0, "min_p": 0.4},
        {"top_k": 8, "typical_p": 0.5},
    ],
)
def test_sampling_has_the_distribution_of_transformers(small, model, options):
    done = model.generate(
        torch.tensor([[7, 8]]),
        max_new_tokens=1,
        do_sample=True,
        output_scores=True,
        return_dict_in_generate=True,
        **options,
    )
    expected = done.scores[0][0].softmax(0).numpy()
    assert 1 < np.count_nonzero(expected) < 60
    chat, draws = Chat(small, 1), 600

    def draw(seed):
        return next(chat.complete([7, 8], seed=seed, **options).steps()).token

    tokens = list(map(draw, range(draws)))
    assert list(map(draw, range(20))) == tokens[:20] != [draw(None) for _ in range(20)]
    counts = collections.Counter(tokens)
    assert set(counts) == set(np.flatnonzero(expected))
    for token, count in counts.items():
        assert abs(count - draws * expected[token]) < 4.5 * (draws * expected[token]) ** 0.5


def test_a_json_schema(small, tmp_path):
    fields = {
        "name": {"type": "string", "maxLength": 12},
        "age": {"type": "integer", "minimum": 0, "maximum": 120},
        "tags": {"type": "array", "items": {"enum": ["北京", "b"]}, "maxItems": 2},
    }
    schema = {
        "type": "object",
        "properties": fields,
        "required": [*fields],
        "additionalProperties": False,
    }
    chat = Chat(small, 1)
    for seed in range(3):
        value = json.loads(chat.ask("x", json_schema=schema, temperature=1, seed=seed).text)
        chat.rewind()
        assert list(value) == list(fields) and len(value["name"]) <= 12 and 0 <= value["age"] <= 120
        assert set(value["tags"]) <= {"北京", "b"}
    (tmp_path / "s.json").write_text(json.dumps(schema), "utf-8-sig")
    flag = f"--json-schema={tmp_path}/s.json"
    assert list(json.loads(say(small, "x", flag))) == list(fields)
    with pytest.raises(ToolError, match="the JSON is not whole"):
        say(small, "x", flag, "--max-new-tokens=3")
    for bad in ("{", '{"type": "thing"}', '{"$ref": "#/absent"}'):
        with pytest.raises(Error, match="^the JSON schema: [^\n]+$"):
            chat.ask("x", json_schema=bad)


def test_the_c_example(small):
    chat = Chat(small, 1)
    turns = ["one", b"two \xff"]
    for turn in turns:
        assert chat.ask(turn, max_new_tokens=24).text
    printed = subprocess.run([BUILD / "bin/c-chat", small, *turns], capture_output=True, check=True)
    assert json.loads(printed.stdout) == chat.messages


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a prompt, --chat or --audio"),
        (["a", "b"], "expected one prompt"),
        (["a", "--temperature=-1"], "temperature must be 0 or more"),
        (["a", "--temperature=nan"], "temperature must be 0 or more"),
        (["a", "--top-k=1.5"], "top_k must be a whole number"),
        (["a", "--top-p", "x"], "--top-p: expected a number"),
        (["a", "--when-full=no"], "must be error or drop"),
        (["a", "--other=1"], "--other: there is no such option"),
        (["a", "--language=fr"], "go with speech"),
        (["a", "--json-schema=absent.json"], "absent.json: "),
        (["--raw", "--chat"], "--raw goes with no --chat"),
    ],
)
def test_a_bad_command(small, arguments, message):
    with pytest.raises(ToolError, match=message):
        say(small, *arguments)


def test_a_bad_program(small, tmp_path):
    with pytest.raises(ToolError, match="model.mprog: the program holds no tokenizer"):
        say(Program(ROOT / "examples/edges.mlir", tmp_path).path, "a")
    copy = shutil.copy(small, tmp_path / "copy.mprog")
    with pytest.raises(ToolError, match="copy.mprog"):
        say(copy, "a", f"--history={copy}")
    copy.write_bytes(small.read_bytes().replace(b"lighthouse", b"lighthousf"))
    with pytest.raises(ToolError, match="copy.mprog: .*damaged"):
        say(copy, "a")


def test_the_exporter_keeps_its_options(small, tmp_path):
    path = tmp_path / "out.mprog"
    flags = "--quantize=int8", "--backends=native", "--context=40", "--temperature=5", "--top-k=9"
    generate.main([str(small.with_suffix("")), "-o", str(path), *flags])
    chat = Chat(path, 1)
    assert chat.context == 40 and path.stat().st_size < small.stat().st_size / 2
    assert len({chat.complete([7], seed=seed, max_new_tokens=1).text for seed in range(200)}) == 9


def test_attachments_of_model_compile(tmp_path):
    (tmp_path / "a").write_text("x")
    for flags, message in [
        (["--attach=a"], "takes NAME=file"),
        (["--attach=a=absent"], "absent: "),
        (["--attach=a=a", "--attach=a=a"], "given twice"),
        (["--attach=a=a", "-o", "m.pte"], "goes with .mprog"),
        (["--attach=a=a", "-o", "a"], "error"),
    ]:
        with pytest.raises(ToolError, match=message):
            tool("model-compile", ROOT / "examples/edges.mlir", *flags, cwd=tmp_path)
    assert (tmp_path / "a").read_text() == "x"
