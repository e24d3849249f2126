package conformance_test

import (
	"bytes"
	"errors"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/test/cluster"
)

func TestAnEditOfASetReplacesItsTemplateOnEveryPlatform(t *testing.T) {
	forEachPlatform(t, func(t *testing.T, c *platformCase) {
		s := newScene(t, c, "sets")
		s.Edit(s.set, `{"spec": {"template": {"spec": {"providerSpec": {"value": `+c.edit+`}}}}}`)
		cluster.Eventually(t, func() error {
			list := c.Platform.Traits().Kinds.Template.NewList()
			err := s.List(t.Context(), list, client.InNamespace(s.CAPI))
			templates := list.Objects()
			return errors.Join(err, cluster.Expect(len(templates) == 1 && bytes.Contains(templates[0].Content().Spec, []byte("edited")),
				"the %d templates are not just the new one", len(templates)))
		})
	})
}
