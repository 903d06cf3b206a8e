# Build the project first: the image holds the bundle, and the packages that stay outside it.
FROM node:24-slim
WORKDIR /app
# The one folder that the server may write to.
RUN install -d -o 1000 -g 1000 .data
# The build lists those packages. They are installed here, so that native code fits the image.
COPY dist/package.json dist/*.tgz ./
RUN npm install --no-audit --no-fund && npm cache clean --force
COPY dist/ ./
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000 XDG_STATE_HOME=/app/.data
# The image's "node" user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 3000
HEALTHCHECK CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/healthz`).then((r) => process.exit(r.ok ? 0 : 1))"]
CMD ["node", "http.js"]
