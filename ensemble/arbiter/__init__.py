"""The `arbiter` rule's critic, which foresees what each action that the members propose would lead to."""
