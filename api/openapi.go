package api

import (
	_ "embed"
	"fmt"
	"sync"

	"github.com/labstack/echo/v4"
	"go.yaml.in/yaml/v4"
)

//go:embed openapi.yaml
var openAPISource []byte

// openAPIHandler serves openapi.yaml as JSON, without x-parts, which only holds its YAML anchors.
func openAPIHandler() echo.HandlerFunc {
	expand := sync.OnceValues(func() (document map[string]any, err error) {
		if err := yaml.Unmarshal(openAPISource, &document); err != nil {
			return nil, fmt.Errorf("read openapi.yaml: %w", err)
		}
		delete(document, "x-parts")
		return document, nil
	})
	return func(c echo.Context) error {
		document, err := expand()
		return respond(c, document, err)
	}
}
