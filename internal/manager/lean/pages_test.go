package lean

import (
	"context"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestAFirstListIsCurrentAndPagedAndALaterOneKeepsItsVersion(t *testing.T) {
	for asked, want := range map[metav1.ListOptions]metav1.ListOptions{
		{ResourceVersion: "0", Limit: 500}: {Limit: pageSize},
		{Continue: "next", Limit: 500}:     {Continue: "next", Limit: pageSize},
		{ResourceVersion: "71"}:            {ResourceVersion: "71"},
	} {
		var sent metav1.ListOptions
		list := Paged(func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
			sent = options
			return &metav1.List{}, nil
		})
		if _, err := list(t.Context(), asked); err != nil || sent != want {
			t.Errorf("%+v became %+v, %v", asked, sent, err)
		}
	}
}
