import { keyHeader } from "./session.js";

SwaggerUIBundle({
  url: "/openapi.json",
  dom_id: "#docs",
  tryItOutEnabled: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
  // So that the examples run as they are, in a browser that is signed in to the page.
  requestInterceptor: (request) => ({
    ...request,
    headers: { ...request.headers, ...keyHeader() },
  }),
});
