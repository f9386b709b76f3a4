package store

import "context"

// EnterNode notes that a node is alive. It returns the others that are or lately were, with when each was last noted.
func (s *Store) EnterNode(ctx context.Context, name string) (map[string]int64, error) {
	var seen map[string]int64
	err := s.shards[0].Run(ctx, "admin/enter_node", &seen, name)
	delete(seen, name)
	return seen, err
}
