def test_the_disputed_rows_are_those_with_two_predictions_and_have_the_users_ids(three_markers):
    n_classes = three_markers.predictions.query("purpose == 'search'").groupby("id")["predicted"].nunique()
    disputed = set(n_classes.index[n_classes > 1])
    assert disputed
    assert set(three_markers.cases["id"]) == disputed


def test_ambiguity_is_the_share_of_disputed_rows(three_markers):
    assert three_markers.findings["cases"].ambiguity == len(three_markers.cases) / 300


def test_ambiguity_grows_with_epsilon(three_markers):
    assert three_markers.multiplicity["ambiguity"].is_monotonic_increasing


def test_a_smaller_epsilon_goes_back_along_the_curve(two_strategies):
    first = two_strategies.multiplicity.iloc[0]
    narrow = two_strategies.at(0)
    assert len(narrow.cases) == first["rows"]
    assert narrow.findings["cases"].ambiguity == first["ambiguity"]
