# Build the project first: the image holds the bundle and nothing else.
FROM node:24-slim
WORKDIR /app
# The one folder that the server may write to.
RUN install -d -o 1000 -g 1000 .data
COPY dist/ ./
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000
# The image's "node" user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 3000
HEALTHCHECK CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/healthz`).then((r) => process.exit(r.ok ? 0 : 1))"]
CMD ["node", "http.js"]
