import pytest
from outcomes import LOGIN_ERROR, summary_of

from fakes import OpenAI
from fakes.openai import error


@pytest.fixture
def model(relay, start):
    fake = start(OpenAI(models=["llama3.2"]))
    relay.section("summary", provider="openai", url=fake.url, model="llama3.2", wait="60s")
    return fake


@pytest.mark.parametrize("path", ["", "/v1/", "/v1/chat/completions"])
def test_a_local_model_needs_only_its_address(relay, webhook, model, path):
    relay.section("summary", url=model.url + path)
    assert summary_of(relay, webhook)[0] == model.answer
    [request] = model.requests
    assert "Authorization" not in request.headers
    assert set(request.json) == {"model", "messages", "max_tokens", "stream"}


def test_there_is_no_default_address(relay):
    relay.section("summary", provider="openai")
    assert "url" in relay.once(expect=2).stderr


def test_the_key_and_sampling_are_sent_when_set(relay, webhook, model):
    model.api_key = "sk-local-key-for-tests"
    relay.section("summary", api_key=model.api_key, temperature=0.2, top_p=0.9)
    summary_of(relay, webhook)
    assert (model.requests[0].json["temperature"], model.requests[0].json["top_p"]) == (0.2, 0.9)


@pytest.mark.parametrize("refusal, dropped", [
    (error(422, "`temperature` must be strictly positive"), "temperature"),
    (error(400, "Unsupported parameter: 'max_tokens'"), "max_tokens"),
    (error(400, "The maximum context length is 2048 tokens, you requested 2300"), "max_tokens"),
], ids=["temperature", "max_tokens", "small context"])
def test_only_the_refused_parameter_is_dropped(relay, webhook, model, refusal, dropped):
    relay.section("summary", temperature=0)
    model.script(refusal)
    summary, log = summary_of(relay, webhook)
    first, second = (set(request.json) for request in model.requests)
    assert summary == model.answer and first - second == {dropped} and dropped in log


@pytest.mark.parametrize("reply", [
    OpenAI.completion("<think>Maybe dbo.other?</think>\nA column was empty."),
    OpenAI.completion("A column was empty.", reasoning_content="Maybe dbo.other?"),
], ids=["inline", "apart"])
def test_thoughts_are_left_out(relay, webhook, model, reply):
    model.script(reply)
    assert summary_of(relay, webhook)[0] == "A column was empty."


@pytest.mark.parametrize("reply", [
    OpenAI.completion("A column was", "length"), OpenAI.completion(None),
    OpenAI.completion("<think>Let me see"), OpenAI.CONTEXT_EXCEEDED,
], ids=["cut off", "empty", "still thinking", "prompt too long"])
def test_a_useless_reply_spoils_only_its_own_failure(relay, webhook, model, reply):
    model.script(reply)
    assert summary_of(relay, webhook)[0] is None
    assert summary_of(relay, webhook, "run-2", message=LOGIN_ERROR)[0] == model.answer


def test_a_model_that_is_loading_is_asked_again(relay, webhook, model):
    model.script(OpenAI.LOADING)
    assert summary_of(relay, webhook)[0] == model.answer


def test_retry_after_pauses_calls(relay, webhook, model):
    model.script(OpenAI.too_many_requests(600))
    summary_of(relay, webhook)
    summary_of(relay, webhook, "run-2", message=LOGIN_ERROR)
    assert len(model.requests) == 1


@pytest.mark.parametrize("reply", [OpenAI.UNAUTHORIZED, OpenAI.MODEL_NOT_FOUND],
                         ids=["401", "404"])
def test_a_refusal_is_logged_with_its_fix(relay, webhook, model, reply):
    model.always(reply)
    summary, log = summary_of(relay, webhook)
    assert summary is None and "check url, model and api_key" in log
