// Without `validatorUrl: null`, Swagger UI sends this server's address to its makers' validator.
SwaggerUIBundle({ url: "/openapi.json", dom_id: "#swagger", validatorUrl: null, tryItOutEnabled: true });
