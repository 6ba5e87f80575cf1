// A browser that is signed in to the page sends its cookie, so the examples run as they are.
SwaggerUIBundle({
  url: "/openapi.json",
  dom_id: "#docs",
  tryItOutEnabled: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
});
