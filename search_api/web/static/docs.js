// A browser would resolve the ids `.` and `..` as folders.
function requestInterceptor(request) {
  request.url = request.url.replace(/(?<=\/api\/images\/)(?=\.\.?(?:[/?]|$))/, "$$");
  return request;
}

// Without `validatorUrl: null`, Swagger UI sends this server's address to its makers' validator.
SwaggerUIBundle({ url: "/openapi.json", dom_id: "#swagger", validatorUrl: null, tryItOutEnabled: true, requestInterceptor });
