"""Anthropic's Messages API."""

from __future__ import annotations

import base64
from typing import Any

import anthropic

from reelscore.judges import faults
from reelscore.judges.messages import Finish, Picture, Reply, Request
from reelscore.judges.provider import JudgeSpec, Provider

_MAX_TOKENS = 20480  # the API demands a cap, and thinking counts against it
_SPENT = ("spend_limit", "spend limit", "usage limits", "credit balance")
_FINISHES: dict[str, Finish] = {
    "end_turn": "complete",
    "stop_sequence": "complete",
    "refusal": "refused",
}


class Client(Provider):
    def __init__(self, spec: JudgeSpec) -> None:
        super().__init__(spec)
        self._client = anthropic.Anthropic(
            api_key=spec.api_key,
            base_url=spec.base_url or "https://api.anthropic.com",
            timeout=spec.timeout,
            max_retries=0,
        )

    def send(self, request: Request) -> Reply:
        content: Any = [_content(part) for part in request.flattened()]
        if request.brief and len(content) > 1:
            # Brief questions come several to a video: all but the last block is a shared prefix.
            content[-2]["cache_control"] = {"type": "ephemeral"}
        try:
            message = self._client.messages.create(
                model=self.spec.model,
                max_tokens=self.spec.max_tokens or _MAX_TOKENS,
                messages=[{"role": "user", "content": content}],
            )
            return _reply(message)
        except anthropic.APIStatusError as error:
            raise _fault(error) from None
        except (anthropic.APIError, ValueError, AttributeError, TypeError) as error:
            # The SDK does not validate bodies: a proxy's page fails only where it is read.
            raise faults.no_reply(error) from None

    def close(self) -> None:
        self._client.close()


def _content(part: str | Picture) -> dict[str, object]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    data = base64.b64encode(part.jpeg).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}}


def _reply(message: Any) -> Reply:
    usage = message.usage
    cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
    return Reply(
        text="".join(block.text for block in message.content if block.type == "text"),
        finish=_FINISHES.get(message.stop_reason, "cut"),
        model=message.model,
        prompt_tokens=usage.input_tokens + cached,
        output_tokens=usage.output_tokens,
        provider_finish=message.stop_reason,
    )


def _fault(error: anthropic.APIStatusError) -> faults.Fault:
    body = error.body.get("error") if isinstance(error.body, dict) else None
    message = body.get("message", body) if isinstance(body, dict) else error
    detail = faults.describe(error.status_code, message)
    if error.status_code in (400, 429) and any(sign in str(body).lower() for sign in _SPENT):
        return faults.spent_quota(detail)
    delay = faults.requested_delay(error.response.headers)
    return faults.from_status(error.status_code, detail, delay)
