# Untried: this image has never been built.
FROM python:3.12-slim

ENV PYTHONUNBUFFERED=1 PORTAL_DATA=/var/lib/portal/data PORTAL_TOOLS=/var/lib/portal/tools

WORKDIR /source
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY pyproject.toml README.md ./
COPY decisions decisions
COPY governance governance
COPY portal portal
COPY static static
COPY templates templates
RUN pip install --no-cache-dir --no-deps . \
    && useradd --home-dir /var/lib/portal --create-home portal \
    && install -d -o portal "$PORTAL_DATA" "$PORTAL_TOOLS"

COPY docker/entrypoint /usr/local/bin/entrypoint
ENTRYPOINT ["entrypoint"]
WORKDIR /var/lib/portal
VOLUME /var/lib/portal
EXPOSE 8000
CMD ["brainchain-portal", "up", "--host", "0.0.0.0"]
