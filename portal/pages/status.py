"""`/status/`: how the portal is doing."""

import time

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from governance.audit.status import current_status
from governance.chain.units import decimal_text
from governance.problems.finding import current_problems
from portal.web.context import cursor_of

COIN_DECIMALS, SHOWN_DECIMALS = 18, 6


@require_safe
@never_cache
def status_page(request: HttpRequest) -> HttpResponse:
    status = current_status(cursor_of(request))
    wei = status.gas_money.wei if status.gas_money else 0
    coins = decimal_text(wei // 10 ** (COIN_DECIMALS - SHOWN_DECIMALS), SHOWN_DECIMALS, grouped=True)
    problems = current_problems(cursor_of(request))
    context = {"status": status, "problems": problems, "coins": coins, "clock": int(time.time())}
    return render(request, "status/status.html", context)
